// SPDX-License-Identifier: GPL-2.0-or-later
// This benchmark measures the time and memory of `vpmucheck report` in each format, and the time
// that Chromium takes to open the page. It makes COUNT result files from a real one, as if ten CPU
// models had run a new kernel every night.
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>

#include "ci/selftest/system/chromium.hpp"
#include "harness/results/json.hpp"

namespace vpmu {
namespace {

// As in real results, each reproducer names its host, and no two runs have the same measurements.
Results night_of(Results run, unsigned index) {
  constexpr unsigned cpu_models = 10;
  const unsigned night = index / cpu_models;
  const std::string cpu = fmt::format("Made-up CPU {}", index % cpu_models);
  const auto make_up = [&](HostInfo& host) {
    host.emulated = false;
    host.cpu = cpu;
    host.kernel_build.clear();
    host.kernel_version = {{6, 12, night}};
    host.kernel = to_text(host.kernel_version);
  };
  make_up(run.host);
  std::ranges::for_each(run.hosts, make_up);
  run.started = fmt::format("{:04}-01-01T00:00:00Z", 2000 + night);
  for (TestResult& test : run.tests) {
    for (auto& [name, value] : test.measurements) value += index;
    if (const auto file = test.evidence.find("reproducer.txt"); file != test.evidence.end())
      file->second.insert(0, fmt::format("# Seen on Linux {}, {}.\n", run.host.kernel, cpu));
  }
  return run;
}

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

// getrusage() gives only the highest peak among all of a process's children, so each report gets a
// parent process of its own.
void time_report(const fs::path& results, const char* format, const fs::path& report) {
  std::fflush(stdout);
  if (const pid_t parent = checked(fork(), "fork"); parent > 0) {
    waitpid(parent, nullptr, 0);
    return;
  }
  const Clock::time_point started = Clock::now();
  output_of({{own_executable().parent_path() / "vpmucheck", "report", results, "--format", format,
              "--out", report},
             {},
             1h});
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  fmt::print("{}: {:.1f} s, {:.1f} s of CPU time, {} MB at the peak, a report of {} MB\n", format,
             Seconds(Clock::now() - started).count(),
             seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime), usage.ru_maxrss / 1000,
             fs::file_size(report) / 1'000'000);
  std::fflush(stdout);
  _exit(EXIT_SUCCESS);
}

void time_opening(const fs::path& page) {
  Chromium browser;
  browser.resize(1280, 800);
  const Clock::time_point started = Clock::now();
  browser.open(page);
  const Seconds taken = Clock::now() - started;
  fmt::print("Chromium draws its first screen, of {} cells, in {:.1f} s\n",
             browser.evaluate<int>("document.querySelectorAll('main tbody td').length"),
             taken.count());
}

int merge(const fs::path& sample, unsigned count) {
  const fs::path folder = make_scratch_folder("results");
  const Results run = load_results(sample);
  for (unsigned index = 0; index < count; ++index) {
    write_file(folder / std::to_string(index) / results_file_name,
               results_to_json(night_of(run, index)));
  }

  fmt::print("{} files of {} tests\n", count, run.tests.size());
  const fs::path reports = make_scratch_folder("reports");
  for (const char* format : {"html", "markdown", "junit", "ktap", "kcidb"})
    time_report(folder, format, reports / fmt::format("report.{}", format));
  time_opening(reports / "report.html");
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace vpmu

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 3) throw std::invalid_argument("usage: benchmark-merge-results RESULTS COUNT");
  return vpmu::supervise(
      [&] { return vpmu::merge(argv[1], static_cast<unsigned>(std::stoul(argv[2]))); });
}
