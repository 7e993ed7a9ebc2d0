// SPDX-License-Identifier: GPL-2.0-or-later
// Folders of reproducers that a user adds to the suites.
#pragma once

#include "harness/base/files.hpp"
#include "harness/runner/fixture/catalogue.hpp"

namespace vpmu {

struct OwnTest {
  std::string file;
  std::string text;
};

// By the test's name within the topic Own.
using OwnTests = std::map<std::string, OwnTest>;

// Takes each *.txt of the folders. Throws SetupError if one is no reproducer.
OwnTests load_own_tests(const std::vector<fs::path>& folders);

// In running order.
std::vector<TestInfo> catalogue_with(const OwnTests& own);

}  // namespace vpmu
