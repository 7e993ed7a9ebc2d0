// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/merge.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <thread>

#include "harness/base/progress.hpp"
#include "harness/results/json.hpp"
#include "reports/analysis/result_files.hpp"
#include "reports/anonymity/results.hpp"

namespace vpmu {
namespace {

Results prepared(Results run, const ReportOptions& options) {
  if (options.triage) options.triage(run);
  return options.show_hosts ? std::move(run) : anonymity::anonymous_results(std::move(run));
}

// Lets threads act one at a time, in the order of their numbers, until one throws.
class Turns {
 public:
  bool take(std::size_t number, const std::function<void()>& act) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_ == number || stopped_; });
    if (stopped_) return false;
    changed_.notify_all();  // they wake once the lock is free, however this turn ends
    stopped_ = true;
    act();
    stopped_ = false;
    ++next_;
    return true;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  bool stopped_ = false;
};

}  // namespace

void read_runs(const ResultFiles& found, const ReportOptions& options,
               const std::function<void(const Results&)>& take) {
  for (const std::string& text : found.left_out) say("left out " + text);
  // Parsing is most of the work. A thread that frees what it parsed finds that memory warm again.
  const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 2U, 4U);
  Turns turns;
  const auto read_every_nth = [&](std::size_t first) {
    for (std::size_t index = first; index < found.files.size(); index += threads) {
      auto loaded = std::async(std::launch::deferred, load_results, found.files[index]);
      loaded.wait();  // its failure waits for its turn
      Results run;
      const bool goes_on = turns.take(index, [&] {
        throw_if_interrupted();
        run = prepared(loaded.get(), options);
        take(run);
      });
      if (!goes_on) return;
    }
  };
  std::vector<std::future<void>> readers;
  for (std::size_t first = 0; first < threads; ++first) {
    readers.push_back(std::async(std::launch::async, read_every_nth, first));
  }
  for (std::future<void>& reader : readers) reader.get();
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
  for (const Results& run : runs) report += writer.add(prepared(run, {}));
  return report + writer.finish();
}

std::string report_of(const std::vector<Results>& runs, std::string_view format) {
  return report_of(runs, *open_report_writer(format, {}));
}

}  // namespace vpmu
