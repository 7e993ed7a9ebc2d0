// SPDX-License-Identifier: GPL-2.0-or-later
// BisectState keeps the trials of one bisection on disk, so that the search can be resumed.
#pragma once

#include "harness/commands/bisect/trial.hpp"

namespace vpmu::bisect {

inline constexpr int bisect_state_format = 1;
inline constexpr const char* bisect_state_file_name = "bisect.json";

class BisectState {
 public:
  // Throws SetupError if the file is damaged, or holds an unfinished search that has another
  // question or cannot go on.
  BisectState(fs::path file, const Question& question);

  // Returns a stored trial of that commit, if it is as conclusive as `runs` new runs would be.
  [[nodiscard]] std::optional<Trial> find(const std::string& commit, unsigned runs) const;
  void add(const std::string& commit, const Trial& trial);
  // Returns a stored trial, or else makes and stores a new one. An end without a verdict is not
  // stored, because it stops the search, and the user may then mend the cause.
  Trial find_or_try(const std::string& commit, unsigned runs, bool is_an_end,
                    const std::function<Trial()>& attempt);

  // Marks the search as finished, so that the next one starts from scratch.
  void close();

 private:
  void save(bool finished) const;

  fs::path file_;
  std::string question_;
  std::vector<std::pair<std::string, Trial>> trials_;
};

}  // namespace vpmu::bisect
