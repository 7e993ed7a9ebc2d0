// SPDX-License-Identifier: GPL-2.0-or-later
// The search through a list of kernels.
#pragma once

#include "harness/commands/bisect/search.hpp"

namespace vpmu::bisect {

// `kernels` go from oldest to newest. The last line printed names the first whose verdict differs
// from the oldest's. Returns whether that one is certain to be where the change came.
bool search_list(const std::vector<std::string>& kernels, const RepeatPolicy& repeats,
                 const Search::Tester& tester, const Search::Printer& print,
                 const Search::Namer& name = std::identity());

// The same in the lab. With `out`, it keeps the consoles there, and takes up an interrupted search.
bool search_in_the_lab(const BisectRequest& bisection, const std::vector<std::string>& kernels,
                       const RepeatPolicy& repeats, const std::optional<fs::path>& out,
                       const Search::Printer& print);

// A version stays as it is. A file or folder is its release, and also its path unless that is in
// the cache.
std::string name_of_kernel(const std::string& kernel);

}  // namespace vpmu::bisect
