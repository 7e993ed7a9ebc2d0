// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/result_files.hpp"

#include <algorithm>
#include <set>

#include "harness/base/errors.hpp"
#include "harness/results/journal.hpp"

namespace vpmu {
namespace {

class Search {
 public:
  void add_source(const fs::path& source) {
    if (!fs::is_directory(source)) {
      add_file(source);
      if (source.filename() == results_file_name) leave_out_other_parts(source);
      return;
    }
    visited_.clear();
    if (!add_folder(source)) throw SetupError("{} holds no {}", source.string(), results_file_name);
  }

  ResultFiles finish() && {
    for (const auto& [file, why] : passed_over_) {
      if (seen_.contains(fs::weakly_canonical(file))) continue;
      found_.left_out.push_back(fmt::format("{}: {}", file.string(), why));
    }
    return std::move(found_);
  }

 private:
  void add_file(const fs::path& file) {
    // A shell's <(...) is a link that leads to no path.
    if (fs::is_fifo(file) || seen_.insert(fs::weakly_canonical(file)).second)
      found_.files.push_back(file);
  }

  void leave_out(const fs::path& file, const char* why) { passed_over_.emplace_back(file, why); }

  void leave_out_other_parts(const fs::path& file) {
    if (!fs::exists(file)) return;
    for (const fs::path& below : folders_with_results_in(("." / file).parent_path())) {
      if (!part_of_parent_in(below).value_or(below.filename() == second_lab_folder)) continue;
      leave_out(file.parent_path() / below.filename() / results_file_name,
                "give the folder to read all of the run's results");
    }
  }

  // Follows links. Returns whether the folder holds results.
  bool add_folder(const fs::path& folder) {
    if (!visited_.insert(fs::canonical(folder)).second) return false;
    const std::set<fs::path> entries(fs::directory_iterator(folder), fs::directory_iterator{});
    const bool has_own = entries.contains(folder / results_file_name);
    bool has_any = has_own;
    for (const fs::path& entry : entries) {
      if (entry.filename() == results_file_name) {
        add_file(entry);
      } else if (fs::is_directory(entry)) {
        has_any |= add_folder(entry);
      } else if (!fs::exists(entry)) {
        leave_out(entry, "the link leads nowhere");
      } else if (entry.extension() == ".json") {
        leave_out(entry, "in a folder, only files named results.json are read");
      } else if (entry.filename() == journal_file_name && !has_own) {
        leave_out(entry, "its run has no results.json");
      }
    }
    return has_any;
  }

  ResultFiles found_;
  std::set<fs::path> seen_;
  std::set<fs::path> visited_;
  std::vector<std::pair<fs::path, const char*>> passed_over_;
};

}  // namespace

ResultFiles find_result_files(const std::vector<fs::path>& sources) {
  Search search;
  for (const fs::path& source : sources) search.add_source(source);
  return std::move(search).finish();
}

ResultFiles find_runs(const fs::path& source) {
  ResultFiles found = find_result_files({source});
  const fs::path own = source / results_file_name;
  if (!fs::exists(own)) return found;
  std::vector<fs::path> files = other_parts_in(source, load_results(own));
  files.insert(files.begin(), own);
  for (const fs::path& file : found.files) {
    if (std::ranges::count(files, file) == 0)
      found.left_out.push_back(file.string() + ": it is another run's, or is damaged");
  }
  found.files = files;
  return found;
}

}  // namespace vpmu
