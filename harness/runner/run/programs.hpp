// SPDX-License-Identifier: GPL-2.0-or-later
// A test builds its programs as it runs, so they are known only once it has run. These functions
// run it in the lab.
#pragma once

#include "harness/arch/native/reproducer.hpp"
#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// Runs a plan from plan_to_keep_programs(), and returns the steps that each test took, by its id.
std::map<std::string, std::string> program_texts(const Plan& plan);

// Returns the programs of a test's id or of a reproducer's file. Throws SetupError unless they show
// everything that the test checks.
TestPrograms programs_of(const std::string& test);

}  // namespace vpmu
