// SPDX-License-Identifier: GPL-2.0-or-later
// This file carries out the verb `run`: it makes a plan, runs it, and records the results.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// A run calls this with every subrun's results as it starts, after each subrun, and however it
// ends.
using WriteReports = std::function<void(const fs::path& folder, const ResultsByFolder& runs)>;

struct RunOutcome {
  ResultsByFolder runs;
  ExitStatus status;
  // This status applies if the run is no worse than its baseline. A required test still has to
  // reach a verdict, and one that must pass still has to pass.
  ExitStatus status_if_no_worse;
};

// The results of each subrun but the first go into a subfolder.
// Throws SetupError if the request is wrong or its target cannot start.
RunOutcome run_and_record(RunRequest request, const WriteReports& write_reports);

// Records that a run was refused before run_and_record(). It replaces only the reports, and never
// throws.
void record_refusal(const fs::path& out, const std::string& cause,
                    const WriteReports& write_reports);

// Returns what run_and_record() would do. It runs and fetches nothing, and leaves --out alone.
std::string describe_run(RunRequest request);

// Says on stderr why the lab is used, if `auto` fell back to it.
void announce(const Plan& plan);

// Returns this program's revision, as git describes it.
std::string revision();

}  // namespace vpmu
