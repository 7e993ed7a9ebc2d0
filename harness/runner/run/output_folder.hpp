// SPDX-License-Identifier: GPL-2.0-or-later
// The folder of `run --out`. From the moment that a run's plan is accepted, nothing in it reads as
// a success until that run has had one. A file that no run wrote is never destroyed.
#pragma once

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// Added to the names of an earlier run's results and journal.
inline constexpr const char* previous_suffix = ".previous";

class OutputFolder {
 public:
  // Throws SetupError if the folder is unwritable or another run has it.
  explicit OutputFolder(fs::path path);

  // Sets an earlier run's files aside, and leaves results that say that this run has none.
  // `baseline` is an input of this run's, which may be one of those files.
  void start_afresh(const std::optional<fs::path>& baseline = std::nullopt) const;

  // Holds the folder of a later part of the run, and with `afresh` does the same there.
  void add_part(const std::string& part, bool afresh);

  // Adds the cause to the results of each part that has not begun.
  void note_why_not_begun(const std::string& cause) const;

  // Throws SetupError if the results of a part cannot be read.
  [[nodiscard]] ResultsByFolder load() const;

 private:
  void write_stand_in(const std::string& part, Results results) const;

  fs::path path_;
  std::map<std::string, UniqueFd> locks_;  // by part; the first has no name
};

// What stands in for the results of a run that has not begun: before it ends, and if it cannot.
Results results_of_a_pending_run();
Results results_of_a_refused_run(const std::string& cause);

// Removes all that runs have written to `folder`, and then the folder itself if that empties it.
void remove_run(const fs::path& folder);

// Whether the last run in `folder` ended before it found a host, and so has nothing to resume.
bool has_not_begun(const fs::path& folder);

}  // namespace vpmu
