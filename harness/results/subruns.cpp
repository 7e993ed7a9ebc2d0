// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/subruns.hpp"

#include "harness/base/errors.hpp"
#include "harness/results/json.hpp"

namespace vpmu {
namespace {

// Release 0.1 marked no subrun. Its runs had at most two, and the second lay in this folder.
constexpr const char* unmarked_subrun_folder = "lab-intel";

}  // namespace

std::optional<bool> is_later_subrun_in(const fs::path& folder) {
  try {
    const Results results = load_results(folder);
    const std::string name = results.subrun.empty() ? unmarked_subrun_folder : results.subrun;
    return folder.filename() == name ? results.is_later_subrun : false;
  } catch (const SetupError&) {
    return std::nullopt;
  }
}

bool may_hold_later_subrun(const fs::path& folder) {
  return is_later_subrun_in(folder).value_or(folder.filename() == unmarked_subrun_folder);
}

std::set<fs::path> folders_with_results_in(const fs::path& folder) {
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code unreadable;
    if (fs::exists(entry.path() / results_file_name, unreadable)) folders.insert(entry.path());
  }
  return folders;
}

std::vector<fs::path> later_subruns_in(const fs::path& folder, const Results& first_subrun) {
  const bool is_unmarked_run = !first_subrun.is_later_subrun.has_value();
  std::vector<fs::path> files;
  for (const fs::path& below : folders_with_results_in(folder)) {
    const bool belongs = below.filename() == unmarked_subrun_folder
                             ? load_results(below).is_later_subrun.value_or(is_unmarked_run)
                             : is_later_subrun_in(below).value_or(false);
    if (belongs) files.push_back(below / results_file_name);
  }
  return files;
}

}  // namespace vpmu
