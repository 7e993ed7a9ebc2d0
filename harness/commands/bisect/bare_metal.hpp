// SPDX-License-Identifier: GPL-2.0-or-later
// One step's verdict, for `git bisect run` and ktest.pl.
#pragma once

#include "harness/commands/bisect/search.hpp"

namespace vpmu::bisect {

// As git-bisect(1) reads them.
enum class StepStatus { good = 0, bad = 1, skip = 125, abort = 128 };

// The kernel that should be running.
struct Expected {
  std::optional<std::string> release{};
  std::optional<fs::path> tree{};  // in which it was built
};

// Throws SetupError for bad usage or another kernel, which the caller turns into `abort`.
StepStatus judge_step(BisectRequest bisection, const Expected& expected, double confidence,
                      const Search::Printer& print);

}  // namespace vpmu::bisect
