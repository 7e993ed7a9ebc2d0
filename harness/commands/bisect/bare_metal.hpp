// SPDX-License-Identifier: GPL-2.0-or-later
// This file judges one step of a bisection that `git bisect run` or ktest.pl drives.
#pragma once

#include "harness/commands/bisect/search.hpp"

namespace vpmu::bisect {

// git-bisect(1) defines these exit statuses.
enum class StepStatus { good = 0, bad = 1, skip = 125, abort = 128 };

// These fields identify the kernel that should be running.
struct Expected {
  std::optional<std::string> release{};
  std::optional<fs::path> tree{};  // The kernel was built in this tree.
};

// Throws SetupError for bad usage, or if another kernel is running. The caller turns that into
// `abort`.
StepStatus judge_step(BisectRequest bisection, const Expected& expected, double confidence,
                      const Search::Printer& print);

}  // namespace vpmu::bisect
