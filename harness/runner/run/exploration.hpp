// SPDX-License-Identifier: GPL-2.0-or-later
// This file carries out the verb `explore`.
#pragma once

#include "harness/runner/plan/plan.hpp"
#include "harness/runner/run/verdict.hpp"

namespace vpmu {

// Runs the plan's exploration, leaves a reproducer for each kind of difference in `out`, and prints
// them by known issue. Only a difference that no issue covers is a failure.
ExitStatus explore_and_record(const Plan& plan, const verdict::Policy& policy, const fs::path& out);

}  // namespace vpmu
