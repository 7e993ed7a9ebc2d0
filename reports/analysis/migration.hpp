// SPDX-License-Identifier: GPL-2.0-or-later
// This file judges from two hosts' results whether a guest's PMU can migrate from one to the other.
#pragma once

#include "harness/arch/guest_pmu_rules.hpp"
#include "reports/analysis/matrix.hpp"

namespace vpmu {

struct MigrationCheck {
  bool emulated = false;  // At least one side is emulated.
  std::string from{};
  std::string to{};
  std::vector<MigrationPoint> points{};

  [[nodiscard]] MigrationAnswer answer() const;
};

// `test_ids` are the tests that a whole run has. The answer is yes only if both sides ran the same
// guest CPUs, and have a verdict for each of those tests that bears on live migration.
// Throws SetupError if a side has several hosts.
MigrationCheck check_migration(const Matrix& from, const Matrix& to,
                               const std::vector<std::string>& test_ids);

std::string to_text(const MigrationCheck& check);
std::string migration_as_json(const MigrationCheck& check);

}  // namespace vpmu
