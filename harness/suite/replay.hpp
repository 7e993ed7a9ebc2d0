// SPDX-License-Identifier: GPL-2.0-or-later
// A reproducer as a test, so that it runs on every target and can be bisected.
#pragma once

#include "harness/suite/catalogue.hpp"

namespace vpmu {

// In the test's evidence: the remark on each of Reproducer::lines(), a line each.
inline constexpr const char* remarks_file_name = "remarks.txt";

// Throws SetupError if the text is wrong. `name` is for that message.
TestInfo test_that_replays(const std::string& text, const std::string& name = "the reproducer");

}  // namespace vpmu
