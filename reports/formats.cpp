// SPDX-License-Identifier: GPL-2.0-or-later
// The table of report formats. A row's name becomes a choice of `report --format`.
#include "reports/formats.hpp"

#include <array>

#include "harness/base/tables.hpp"
#include "harness/results/run_reports.hpp"

namespace vpmu {

using OpenWriter = std::unique_ptr<ReportWriter>(const ReportOptions& options);

// Each is defined in the file of its format's name.
OpenWriter html_writer, markdown_writer, junit_writer, ktap_writer, kcidb_writer;

namespace {

struct FormatRow {
  std::string_view name;
  OpenWriter* open;
  std::string_view mark;
};

constexpr std::array formats{
    FormatRow{"html", html_writer, html_report.mark},
    FormatRow{"markdown", markdown_writer, "# Conformance of KVM's guest PMU\n"},
    FormatRow{"junit", junit_writer, junit_report.mark},
    FormatRow{"ktap", ktap_writer, "\n# A report of vpmucheck\n"},
    FormatRow{"kcidb", kcidb_writer, R"("path":"vpmucheck)"},
};

}  // namespace

std::vector<std::string> report_formats() { return names_in(formats); }

std::string_view mark_of_report(std::string_view format) { return row_named(formats, format).mark; }

std::unique_ptr<ReportWriter> open_report_writer(std::string_view format,
                                                 const ReportOptions& options) {
  return row_named(formats, format).open(options);
}

}  // namespace vpmu
