// SPDX-License-Identifier: GPL-2.0-or-later
// These functions find and load the result files that the paths on a command line stand for.
#pragma once

#include <functional>

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

struct ResultFiles {
  std::vector<fs::path> files{};
  std::vector<std::string> left_out{};  // Each entry names a file that is not read, and says why.
};

// `sources` are result files, or folders that hold some at any depth. Each file is listed once.
// Throws SetupError for a folder that holds none.
ResultFiles find_result_files(const std::vector<fs::path>& sources);

// Finds one side of a comparison: a file, a run's folder, or a folder of runs such as a fleet's.
// Other runs that were put inside a run's folder are left out.
ResultFiles find_runs(const fs::path& source);

// Parses the files in parallel, and calls `take` for one at a time, in their order. Throws a
// SetupError that names the first file that cannot be read.
void load_in_order(const std::vector<fs::path>& files,
                   const std::function<void(const fs::path&, Results&)>& take);

}  // namespace vpmu
