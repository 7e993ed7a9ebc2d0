// SPDX-License-Identifier: GPL-2.0-or-later
// All that the model remembers of one CPU. It is plain data, which the emulator
// zeroes at reset and saves with the VM.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "harness/arch/x86/pmu/registers.hpp"
#include "vm-images/lab-emulator/pmu/lab_pmu_abi.h"

namespace vpmu::model {

inline constexpr unsigned lbr_depth = 32;

struct BranchRecords {
  std::array<std::uint64_t, lbr_depth> from, to, info;
  std::uint64_t top, select;
  std::uint64_t branches_seen;  // the tally when the running block began
};

struct PendingRecord {
  std::uint64_t counters;  // that have overflowed and owe it
  std::uint64_t address;
  std::uint64_t delay;  // instructions until it is written
};

// An interrupt on its way.
struct Skidding {
  bool pending;
  std::uint64_t instructions_left;
};

struct IbsState {
  std::uint64_t control, address;
  Skidding interrupt;
};

struct State {
  bool initialized;

  std::array<std::uint64_t, counter_slots> counters;
  std::array<std::uint64_t, max_general_counters> selectors;
  std::uint64_t fixed_control, global_control, global_status;
  std::uint64_t debug_control, pebs_enable, pebs_data_config, ds_area;
  BranchRecords lbr;
  IbsState ibs;

  LabPmuTallies settled;            // the counters include everything up to here
  std::uint64_t waiting_overflows;  // of counters that stand at 0, by their global bits
  std::uint64_t wrapped_counters;   // those that hold only what they counted since an overflow
  std::uint64_t block_pc;           // where the latest poll was
  PendingRecord pebs;
  Skidding pmi;
  std::uint64_t random;
};

static_assert(std::is_trivial_v<State> &&
              sizeof(State) <= LAB_PMU_STATE_WORDS * sizeof(std::uint64_t));

}  // namespace vpmu::model
