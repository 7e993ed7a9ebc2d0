// SPDX-License-Identifier: GPL-2.0-or-later
// These functions check and clear the folder that `compare --out` names.
#pragma once

#include <array>

#include "harness/base/files.hpp"

namespace vpmu::compare {

inline constexpr const char* summary_file_name = "compared.txt";
inline constexpr const char* kernel_folder = "kernel";
inline constexpr const char* build_log = "build.log";
inline constexpr const char* run_log = "run.log";

// Each of these folders holds a run's folder for each host. The last two hold the second runs.
inline constexpr std::array run_folders{"base", "series", "base-again", "series-again"};

// Throws SetupError if `out` holds files and does not belong to an earlier comparison, or if one of
// the `inputs` lies among the files that a comparison replaces. It changes nothing.
void check_comparison_folder(const fs::path& out, const std::vector<fs::path>& inputs);

// Locks the folder, and removes what an earlier comparison wrote there. Other files stay.
UniqueFd clear_comparison_folder(const fs::path& out);

}  // namespace vpmu::compare
