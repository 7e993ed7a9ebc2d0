// SPDX-License-Identifier: GPL-2.0-or-later
// The verb `run`: it plans, carries the plan out, and records the results.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// Gets the results of each part: as the run starts, after each part, and however the run ends.
using WriteReports = std::function<void(const fs::path& folder, const ResultsByFolder& runs)>;

struct RunOutcome {
  ResultsByFolder runs;
  ExitStatus status;
  // For a run that is no worse than its baseline. A required test still has to reach a verdict, and
  // one that must pass still has to pass.
  ExitStatus status_if_no_worse;
};

// The results of each lab CPU but the first go into a subfolder.
// Throws SetupError if the request is wrong or its target cannot start.
RunOutcome run_and_record(RunRequest request, const WriteReports& write_reports);

// For a run that was refused before run_and_record(). It replaces only the reports, and never
// throws.
void record_refusal(const fs::path& out, const std::string& cause,
                    const WriteReports& write_reports);

// What run_and_record() would do. This runs and fetches nothing, and leaves --out alone.
std::string describe_run(RunRequest request);

// Says on standard error why the lab is used, if `auto` fell back to it.
void announce(const Plan& plan);

// Of this program, as git describes it.
std::string revision();

}  // namespace vpmu
