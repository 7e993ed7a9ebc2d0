// SPDX-License-Identifier: GPL-2.0-or-later
// Results describe a guest's PMU by named numbers, whose meaning depends on the architecture. The
// reports interpret those numbers through this interface.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/results/host_info.hpp"

namespace vpmu {

// This is the answer to whether a guest's PMU can migrate. The answers run from best to worst.
enum class MigrationAnswer { yes, unknown, no };

// A MigrationPoint is one thing that bears on a migration from host A to host B.
struct MigrationPoint {
  MigrationAnswer answer;  // This point alone would give this answer.
  std::string what;
  // These are the values on A and on B. Both are empty if the point is a bug or a lack of evidence.
  std::string from{};
  std::string to{};
  std::string why{};
  std::string guest_model{};
};

namespace arch {

class GuestPmuRules {
 public:
  GuestPmuRules() = default;
  GuestPmuRules(const GuestPmuRules&) = delete;
  GuestPmuRules& operator=(const GuestPmuRules&) = delete;
  virtual ~GuestPmuRules() = default;

  // Compares the PMUs that two hosts of one vendor give their guests. Either PMU may be empty.
  [[nodiscard]] virtual std::vector<MigrationPoint> compare_pmus(const GuestPmu& from,
                                                                 const GuestPmu& to) const = 0;

  // Names the changes in how the two hosts' versions of QEMU present the PMU.
  [[nodiscard]] virtual std::vector<MigrationPoint> compare_qemus(const HostInfo& from,
                                                                  const HostInfo& to) const = 0;

  // Returns false if the test is about a part of the PMU that the guest lacks.
  [[nodiscard]] virtual bool test_bears_on(const GuestPmu& guest, const std::string& id) const = 0;

  // If `fact` is a set of flags, this returns the mask of those flags. It returns nothing for a
  // quantity, of which more is better.
  [[nodiscard]] virtual std::optional<unsigned> flags_in(const std::string& fact) const = 0;
};

}  // namespace arch
}  // namespace vpmu
