// SPDX-License-Identifier: GPL-2.0-or-later
// Each report format is a ReportWriter. A writer takes runs one at a time and returns its text as
// early as it can, so that a large merge holds neither all runs nor the whole report.
#pragma once

#include <functional>
#include <memory>

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// A Triage applies further known issues to stored results.
using Triage = std::function<void(Results&)>;

struct ReportOptions {
  bool show_hosts = false;           // Without this, the runs are anonymized.
  std::string origin = "vpmucheck";  // KCIDB knows the submitter by this name.
  std::string build_id{};            // This is set if KCIDB knows the kernel's build already.
  Triage triage{};
};

class ReportWriter {
 public:
  ReportWriter() = default;
  ReportWriter(const ReportWriter&) = delete;
  ReportWriter& operator=(const ReportWriter&) = delete;
  virtual ~ReportWriter() = default;

  // The report is the text that these three functions return, in this order. A format that sums up
  // all runs returns nothing before finish().
  virtual std::string start(std::size_t /*runs*/) { return ""; }
  virtual std::string add(const Results& run) = 0;
  virtual std::string finish() = 0;
};

// Returns one line that tells a run from others. The line says so if the run was emulated.
std::string label_of(const HostInfo& host);

// Explains a test's status, with its known issue first and its messages last.
std::string explanation_of(const TestResult& test);

// Returns a line for each warning.
std::string warnings_of(const Results& run);

// Returns the reason why the run is not complete.
std::string why_incomplete(const Results& run);

}  // namespace vpmu
