// SPDX-License-Identifier: GPL-2.0-or-later
// This file searches a git history for the commit that changed a verdict.
#pragma once

#include "harness/commands/bisect/search.hpp"
#include "harness/lab/kbuild/build.hpp"

namespace vpmu::bisect {

struct History {
  fs::path tree;  // The user's tree is only read.
  std::string good;
  std::string bad;
  fs::path out = "bisect";
  std::vector<std::string> pathspecs{};  // Commits that touch these paths are tried first.
  std::vector<fs::path> patches{};       // These patches are applied at each step.
  std::string builds{};                  // key_of_builds() returns this key.
};

// A Checkout is a commit that is checked out, with a build folder that may hold an earlier build.
struct Checkout {
  std::string commit;
  kbuild::Folders folders;
};
using CheckoutTester = std::function<Trial(const Checkout& checkout, unsigned runs)>;

// Resumes an interrupted search with the same `question`. The last line printed names the commit.
// Returns whether that commit is certainly the one that made the change.
bool search_history(const History& history, const Question& question, const RepeatPolicy& repeats,
                    const CheckoutTester& tester, const Search::Printer& print);

}  // namespace vpmu::bisect
