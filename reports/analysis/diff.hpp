// SPDX-License-Identifier: GPL-2.0-or-later
// This file compares two sets of results. Each set may be one run with its subruns, or a whole
// fleet.
#pragma once

#include "reports/analysis/changes.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {

inline constexpr double default_drift_percent = 25;

struct StoredRuns {
  ResultsByFolder by_folder{};  // The folders are relative to the source.
  std::vector<std::string> left_out{};
};

// Throws a SetupError that names the first file that cannot be read.
StoredRuns load_runs(const fs::path& source, const Triage& triage = {});

struct Difference {
  struct HostChanges {
    std::string folder;
    // These are the host's labels. A side that lacks the host has an empty label.
    std::string older;
    std::string newer;
    std::vector<Change> changes;
  };

  std::vector<HostChanges> hosts{};
  std::vector<std::string> left_out{};
  std::size_t tests_compared = 0;  // This many tests have a verdict on both sides.

  [[nodiscard]] bool regressed() const;
  // Returns whether some test was compared, and no missing verdict could hide a regression.
  [[nodiscard]] bool is_judged() const;
  // The status is a success only if nothing regressed and is_judged() holds.
  [[nodiscard]] ExitStatus exit_status() const;
};

// `older` and `newer` are result files or folders.
Difference compare_files(const fs::path& older, const fs::path& newer, double drift_percent,
                         const Triage& triage = {});

// Compares the subruns of a complete run with a baseline. The baseline's other hosts, and the tests
// that this run did not select, are ignored.
Difference compare_with_baseline(StoredRuns baseline, const ResultsByFolder& runs);

// With `only_regressions`, the text shows only the regressions and what was not judged.
std::string to_text(const Difference& difference, bool only_regressions = false);
std::string difference_as_json(const Difference& difference);

}  // namespace vpmu
