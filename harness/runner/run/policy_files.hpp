// SPDX-License-Identifier: GPL-2.0-or-later
// The files that bear on verdicts: known issues, and the lists of tests that must run or pass.
#pragma once

#include "harness/runner/plan/plan.hpp"
#include "harness/runner/run/verdict.hpp"

namespace vpmu {

// Throws SetupError for a damaged file, or a required test that the plan leaves out.
verdict::Policy load_policy(const RunRequest& request, const Plan& plan);

// For Job::flaky_rates. Where several issues name a test, the highest rate needs the most runs.
std::map<std::string, double> flaky_rates_in(const verdict::Policy& policy, const Job& job);

// Applies more known issues to results that were stored without them.
std::function<void(Results&)> triage_with(const std::vector<fs::path>& known_issues);

}  // namespace vpmu
