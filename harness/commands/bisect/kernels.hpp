// SPDX-License-Identifier: GPL-2.0-or-later
// This file searches a list of kernels for the one that changed a verdict.
#pragma once

#include "harness/commands/bisect/search.hpp"

namespace vpmu::bisect {

// `kernels` go from oldest to newest. The last line printed names the first kernel whose verdict
// differs from the oldest's. Returns whether that kernel is certainly the one that made the change.
bool search_list(const std::vector<std::string>& kernels, const RepeatPolicy& repeats,
                 const Search::Tester& tester, const Search::Printer& print,
                 const Search::Namer& name = std::identity());

// Runs search_list() with each trial in the lab. With `out`, it keeps the consoles in that folder,
// and resumes an interrupted search.
bool search_in_the_lab(const BisectRequest& bisection, const std::vector<std::string>& kernels,
                       const RepeatPolicy& repeats, const std::optional<fs::path>& out,
                       const Search::Printer& print);

// Returns the name to print for a kernel. A version stays as it is. A file or folder is named by
// its release, and also by its path unless that lies in the cache.
std::string name_of_kernel(const std::string& kernel);

}  // namespace vpmu::bisect
