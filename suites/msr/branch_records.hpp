// SPDX-License-Identifier: GPL-2.0-or-later
// Intel's last branch records, in their model-specific form.
#pragma once

#include "suites/common.hpp"

namespace vpmu {

struct BranchRecordSuite : PmuSuite {
  static constexpr const char* manual = "SDM Last Branch Recording";
  static constexpr const char* freezing = "SDM Freezing LBR and Performance Counters on PMI";
  static constexpr unsigned deepest = 32;
  // For MSR_LBR_SELECT.
  static constexpr std::uint64_t no_kernel = bit(0);
  static constexpr std::uint64_t no_user = bit(1);
  static constexpr std::uint64_t no_branches = no_kernel | no_user;

  void check_prerequisites() override {
    require(pmu().has_model_specific_lbr(), "needs model-specific LBRs");
    require_msr_faults();
  }

  unsigned depth() {
    unsigned found = 0;
    while (found < deepest && !try_read(intel::lbr_from(found)).fault()) ++found;
    return found;
  }

  // Reading takes no branch, so recording can stay on until it is done.
  Observations run_and_read_records(Program work, unsigned records) {
    for (unsigned index = 0; index < records; ++index)
      work.read(intel::lbr_from(index)).read(intel::lbr_to(index));
    return run(work.write(intel::debug_control, 0));
  }

  static unsigned readings_from_loop(const Observations& seen, std::size_t nth) {
    unsigned found = 0;
    for (std::size_t index = 0; index < seen.size(); ++index) {
      if ((seen[index].value() & low_bits(48)) == seen.loop_code(nth).branch_from) ++found;
    }
    return found;
  }

  // The filter comes second, so that only StayWhileStopped depends on what is kept while it is off.
  Program recording(std::uint64_t select = 0) {
    return program().write(intel::debug_control, intel::debug_lbr).write(intel::lbr_select, select);
  }

  void require_legacy_freezing() { require(pmu().version < 4, "version 4 freezes in another way"); }

  // The upper bits hold flags in some formats.
  static void expect_all_from_loop(const Observations& seen, std::size_t nth) {
    for (std::size_t index = 0; index < seen.size(); index += 2) {
      EXPECT_THAT(seen[index], HasBits(low_bits(48), seen.loop_code(nth).branch_from));
      EXPECT_THAT(seen[index + 1], HasBits(low_bits(48), seen.loop_code(nth).branch_to));
    }
  }
};

}  // namespace vpmu
