// SPDX-License-Identifier: GPL-2.0-or-later
// These functions find the later subruns of a run, which lie in folders below the run's own.
#pragma once

#include <set>

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// Returns whether the results in `folder` are a later subrun of the run in the folder above. A copy
// or a link under another name is not. Returns nothing if the results cannot be read, or if they
// are from release 0.1, which did not say, and lie where that release put its second subrun.
std::optional<bool> is_later_subrun_in(const fs::path& folder);

// Returns true also where is_later_subrun_in() cannot tell and the folder has the usual name.
bool may_hold_later_subrun(const fs::path& folder);

// Returns the folders directly below `folder` that hold a result file.
std::set<fs::path> folders_with_results_in(const fs::path& folder);

// Returns the result files of the later subruns of the run in `folder`. Another run's results do
// not count.
std::vector<fs::path> later_subruns_in(const fs::path& folder, const Results& first_subrun);

}  // namespace vpmu
