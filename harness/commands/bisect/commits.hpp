// SPDX-License-Identifier: GPL-2.0-or-later
// The search through a git history.
#pragma once

#include "harness/commands/bisect/search.hpp"
#include "harness/lab/kbuild/build.hpp"

namespace vpmu::bisect {

struct History {
  fs::path tree;  // the user's, which is only read
  std::string good;
  std::string bad;
  fs::path out = "bisect";
  std::vector<std::string> pathspecs{};  // commits that touch these are tried first
  std::vector<fs::path> patches{};       // for each step
  std::string builds{};                  // from key_of_builds()
};

// A commit that is checked out, with an empty or earlier used folder to build in.
struct Checkout {
  std::string commit;
  kbuild::Folders folders;
};
using CheckoutTester = std::function<Trial(const Checkout& checkout, unsigned runs)>;

// Takes up where an interrupted search with the same `question` stopped. The last line printed
// names the commit. Returns whether that one is certain to be where the change came.
bool search_history(const History& history, const std::string& question,
                    const RepeatPolicy& repeats, const CheckoutTester& tester,
                    const Search::Printer& print);

}  // namespace vpmu::bisect
