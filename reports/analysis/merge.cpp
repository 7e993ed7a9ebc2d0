// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/merge.hpp"

#include "harness/base/progress.hpp"
#include "reports/analysis/result_files.hpp"
#include "reports/anonymity/results.hpp"

namespace vpmu {
namespace {

void prepare_for_report(Results& run, const ReportOptions& options) {
  if (options.triage) options.triage(run);
  if (!options.show_hosts) run = anonymity::anonymous_results(std::move(run));
}

}  // namespace

void read_runs(const ResultFiles& found, const ReportOptions& options,
               const std::function<void(const Results&)>& take) {
  for (const std::string& text : found.left_out) say("left out " + text);
  load_in_order(found.files, [&](const fs::path& /*file*/, Results& run) {
    throw_if_interrupted();
    prepare_for_report(run, options);
    take(run);
  });
}

void stream_report(const ResultFiles& found, ReportWriter& writer, const ReportOptions& options,
                   const std::function<void(std::string_view)>& write) {
  write(writer.start(found.files.size()));
  read_runs(found, options, [&](const Results& run) { write(writer.add(run)); });
  write(writer.finish());
}

std::string report_on(const std::vector<fs::path>& sources, ReportWriter& writer,
                      const ReportOptions& options) {
  std::string report;
  stream_report(find_result_files(sources), writer, options,
                [&](std::string_view piece) { report += piece; });
  return report;
}

std::string report_on(const std::vector<fs::path>& sources, std::string_view format,
                      const ReportOptions& options) {
  return report_on(sources, *open_report_writer(format, options), options);
}

std::string report_of(const std::vector<Results>& runs, ReportWriter& writer) {
  std::string report = writer.start(runs.size());
  for (Results run : runs) {
    prepare_for_report(run, {});
    report += writer.add(run);
  }
  return report + writer.finish();
}

std::string report_of(const std::vector<Results>& runs, std::string_view format) {
  return report_of(runs, *open_report_writer(format, {}));
}

}  // namespace vpmu
