// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the result files that the paths on a command line stand for.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu {

struct ResultFiles {
  std::vector<fs::path> files{};
  std::vector<std::string> left_out{};  // what lies among them and is not read, and why
};

// `sources` are result files, or folders that hold some at any depth. Each file is listed once.
// Throws SetupError for a folder that holds none.
ResultFiles find_result_files(const std::vector<fs::path>& sources);

// The same for one night's results: a file, a run's folder, or a folder of runs such as a fleet's.
// Other runs that were put inside a run's folder are left out.
ResultFiles find_runs(const fs::path& source);

}  // namespace vpmu
