// SPDX-License-Identifier: GPL-2.0-or-later
// An exploration as a row of tests, so that it runs on every target, and a host that dies costs
// only one round.
#pragma once

#include "harness/base/wait.hpp"
#include "harness/runner/fixture/catalogue.hpp"

namespace vpmu::explore {

struct Options {
  std::uint64_t seed = 1;
  Seconds duration = 5min;
};

// A round measures this, and how often it met each shape. Its evidence has a reproducer for each
// shape, under the shape's name.
inline constexpr const char* programs_measured = "programs";

std::vector<TestInfo> rounds_of(const Options& options);

}  // namespace vpmu::explore
