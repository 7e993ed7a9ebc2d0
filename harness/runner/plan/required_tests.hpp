// SPDX-License-Identifier: GPL-2.0-or-later
// A required list names the tests that a class of host must run. docs/formats.md describes it.
#pragma once

#include <set>

#include "harness/base/files.hpp"
#include "harness/runner/fixture/catalogue.hpp"

namespace vpmu {

// Returns the listed ids. Throws a SetupError that names the file, the line and the cause.
std::set<std::string> load_required_tests(const fs::path& file, const std::vector<TestInfo>& tests);

}  // namespace vpmu
