// SPDX-License-Identifier: GPL-2.0-or-later
// A test builds its programs as it runs, so they are known only once it has. These run it in the
// lab.
#pragma once

#include "harness/arch/x86/reproducer/reproducer.hpp"
#include "harness/runner/plan/request.hpp"

namespace vpmu {

// By id, the steps that `tests`, which the request selects, take on each vendor's default CPU.
std::map<std::string, std::string> program_texts(RunRequest request,
                                                 const std::vector<TestInfo>& tests);

// Of a test's id or a reproducer's file. Throws SetupError unless they show all that the test
// checks.
TestPrograms programs_of(const std::string& test);

}  // namespace vpmu
