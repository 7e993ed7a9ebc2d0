// SPDX-License-Identifier: GPL-2.0-or-later
// This class manages the folder of `run --out`. Once a run's plan is accepted, nothing in the
// folder reads as a success until that run has succeeded. A file that no run wrote is never
// destroyed.
#pragma once

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// This suffix is added to the names of an earlier run's results and journal.
inline constexpr const char* previous_suffix = ".previous";

class OutputFolder {
 public:
  // Throws SetupError if the folder is unwritable or another run has it.
  explicit OutputFolder(fs::path path);

  // Sets an earlier run's files aside, and writes results which say that this run has not finished.
  // `baseline` may be one of the earlier files, and is then kept as a backup.
  void start_afresh(const std::optional<fs::path>& baseline = std::nullopt) const;

  // Locks the folder of a later subrun. With `afresh`, it also sets the earlier files there aside.
  void add_subrun(const std::string& subrun, bool afresh);

  // Adds the cause to the results of each subrun that has not begun.
  void note_why_not_begun(const std::string& cause) const;

  // Throws SetupError if the results of a subrun cannot be read.
  [[nodiscard]] ResultsByFolder load() const;

 private:
  void write_placeholder(const std::string& subrun, Results results) const;

  fs::path path_;
  // The key is the subrun's folder, which is empty for the first subrun.
  std::map<std::string, UniqueFd> locks_;
};

// These placeholders are stored for a run that has no results yet, and for one that cannot start.
Results results_of_a_pending_run();
Results results_of_a_refused_run(const std::string& cause);

// Removes all that runs have written to `folder`, and then the folder itself if that empties it.
void remove_run(const fs::path& folder);

// Returns whether the last run in `folder` ended before it found a host, and so cannot be resumed.
bool has_not_begun(const fs::path& folder);

}  // namespace vpmu
