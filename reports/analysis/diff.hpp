// SPDX-License-Identifier: GPL-2.0-or-later
// Two nights' results side by side. Each may be one run, both labs, or a whole fleet.
#pragma once

#include "reports/analysis/changes.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {

inline constexpr double default_drift_percent = 25;

struct StoredRuns {
  ResultsByFolder by_folder{};  // below the source
  std::vector<std::string> left_out{};
};

// Throws a SetupError that names the first file that cannot be read.
StoredRuns load_runs(const fs::path& source, const Triage& triage = {});

struct Difference {
  struct OfHost {
    std::string folder;
    std::string older;  // the hosts' labels, or empty for a side that lacks this host
    std::string newer;
    std::vector<Change> changes;
  };

  std::vector<OfHost> hosts{};
  std::vector<std::string> left_out{};
  std::size_t tests_compared = 0;  // with a verdict on both sides

  [[nodiscard]] bool regressed() const;
  // Whether some test was compared, and nothing that could hide a regression lacks its verdict.
  [[nodiscard]] bool is_judged() const;
  // Success needs both answers.
  [[nodiscard]] ExitStatus exit_status() const;
};

// `older` and `newer` are result files or folders.
Difference compare_files(const fs::path& older, const fs::path& newer, double drift_percent,
                         const Triage& triage = {});

// `runs` are a complete run's. The baseline's other hosts, and the tests that
// this run did not select, take no part.
Difference compare_with_baseline(StoredRuns baseline, const ResultsByFolder& runs);

// With `only_regressions`, for the end of a run, it shows only those and what was not judged.
std::string to_text(const Difference& difference, bool only_regressions = false);
std::string difference_as_json(const Difference& difference);

}  // namespace vpmu
