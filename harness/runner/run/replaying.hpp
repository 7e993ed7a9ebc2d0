// SPDX-License-Identifier: GPL-2.0-or-later
// This file carries out the verb `replay`.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// The PMU family of a real host is known only once a run has found that host.
using PlanForFamily = std::function<Plan(const std::string& pmu_family)>;

// Runs the plan's reproducer, and prints what each step saw. If `beside` is set, a second column
// shows the run that it plans. The exit status is that of the first run.
ExitStatus replay_and_show(const Plan& plan, const PlanForFamily& beside);

}  // namespace vpmu
