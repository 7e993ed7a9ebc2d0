// SPDX-License-Identifier: GPL-2.0-or-later
// The trials of one bisection, kept on disk so that it can be taken up again.
#pragma once

#include "harness/commands/bisect/trial.hpp"

namespace vpmu::bisect {

inline constexpr int bisect_state_format = 1;
inline constexpr const char* bisect_state_file_name = "bisect.json";

// Whether `file` holds an unfinished search that began on the lab CPUs of release 0.1.
bool has_cpus_of_release_0_1(const fs::path& file);

class BisectState {
 public:
  // `question` identifies the test and its settings. Throws SetupError if the file is damaged, or
  // holds an unfinished search with other settings.
  BisectState(fs::path file, std::string question);

  // Returns a stored trial of that commit, if it is as conclusive as `runs` new runs would be.
  [[nodiscard]] std::optional<Trial> find(const std::string& commit, unsigned runs) const;
  void add(const std::string& commit, const Trial& trial);
  // Both. An end without a verdict is not stored: it stops the search, and the user may mend the
  // cause.
  Trial find_or_try(const std::string& commit, unsigned runs, bool is_an_end,
                    const std::function<Trial()>& attempt);

  // Marks the search as finished, so that the next one starts from scratch.
  void close();

 private:
  void save(bool finished) const;

  fs::path file_;
  std::string question_;
  bool has_real_cpus_;
  std::vector<std::pair<std::string, Trial>> trials_;
};

}  // namespace vpmu::bisect
