// SPDX-License-Identifier: GPL-2.0-or-later
// What the report formats share. A writer takes runs one at a time and hands its text on as early
// as it can, so that a large merge holds neither all runs nor the whole report.
#pragma once

#include <functional>
#include <memory>

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// Applies more known issues to stored results.
using Triage = std::function<void(Results&)>;

struct ReportOptions {
  bool show_hosts = false;           // otherwise the runs are made anonymous
  std::string origin = "vpmucheck";  // KCIDB's name for the submitter
  std::string build_id{};            // KCIDB's, if the kernel's build has been reported already
  Triage triage{};
};

class ReportWriter {
 public:
  ReportWriter() = default;
  ReportWriter(const ReportWriter&) = delete;
  ReportWriter& operator=(const ReportWriter&) = delete;
  virtual ~ReportWriter() = default;

  // The report is the text that these return, in this order. A format that sums up all runs returns
  // nothing before finish().
  virtual std::string start(std::size_t /*runs*/) { return ""; }
  virtual std::string add(const Results& run) = 0;
  virtual std::string finish() = 0;
};

// One line that tells a run from others. It says so if the run was emulated.
std::string label_of(const HostInfo& host);

// Why a test has its status: its known issue, then its messages.
std::string explanation_of(const TestResult& test);

// A line for each warning. Empty if there is none.
std::string warnings_of(const Results& run);

// Why a run that is not complete is not.
std::string why_incomplete(const Results& run);

}  // namespace vpmu
