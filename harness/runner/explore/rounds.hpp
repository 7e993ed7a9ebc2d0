// SPDX-License-Identifier: GPL-2.0-or-later
// An exploration is a series of tests, which are called rounds. It therefore runs on every target,
// and a host that dies costs only one round.
#pragma once

#include "harness/base/wait.hpp"
#include "harness/runner/fixture/catalogue.hpp"

namespace vpmu::explore {

struct ExploreOptions {
  std::uint64_t seed = 1;
  Seconds duration = 5min;
};

// A round stores how many programs it ran under this name. Each of its other measurements says how
// often it met one signature. Its evidence has a reproducer for each new signature, under that
// name.
inline constexpr const char* programs_measured = "programs";

std::vector<TestInfo> rounds_of(const ExploreOptions& options);

}  // namespace vpmu::explore
