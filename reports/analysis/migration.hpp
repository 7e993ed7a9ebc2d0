// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a guest's PMU can move from one host to another, by the results of each.
#pragma once

#include "reports/analysis/matrix.hpp"

namespace vpmu {

// From best to worst.
enum class Answer { yes, unknown, no };

struct MigrationCheck {
  struct Point {
    Answer answer;  // that this alone would give
    std::string guest_model;
    std::string what;
    std::string from;  // both are empty if it is no difference, but a fault or a lack of evidence
    std::string to;
    std::string why;
  };

  bool emulated = false;  // either side is
  std::string from{};
  std::string to{};
  std::vector<Point> points{};

  [[nodiscard]] Answer answer() const;
};

// `test_ids` are the tests that a whole run has. The answer is yes only if both sides ran the same
// guest CPUs, and have a verdict for each of those tests that bears on live migration.
// Throws SetupError if a side has several hosts.
MigrationCheck check_migration(const Matrix& from, const Matrix& to,
                               const std::vector<std::string>& test_ids);

std::string to_text(const MigrationCheck& check);
std::string migration_as_json(const MigrationCheck& check);

}  // namespace vpmu
