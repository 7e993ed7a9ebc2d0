// SPDX-License-Identifier: GPL-2.0-or-later
// What a program does beyond plain counting. A difference is named by its symptom and by the
// traits that its shrunk program could not do without, which is how duplicates are found.
#pragma once

#include <array>
#include <set>

#include "harness/arch/x86/reproducer/reproducer.hpp"

namespace vpmu::explore {

enum class Trait {
  running_write,
  last_value,
  running_selector,
  global_control,
  status_write,
  exits,
  emulation,
  rings,
  alias,
  fixed_counter,
  several_counters,
  pebs,
  branch_records,
  // The rest need the direct VMM.
  event_filter,
  deschedule,
  restore,
  smaller_pmu,
  narrow_counters,
};
inline constexpr std::array trait_names{"write to a running counter",
                                        "one event left",
                                        "change of a running selector",
                                        "global control",
                                        "write to the status",
                                        "exits",
                                        "forced emulation",
                                        "rings",
                                        "alias",
                                        "fixed counter",
                                        "several counters",
                                        "PEBS",
                                        "branch records",
                                        "event filter",
                                        "deschedule",
                                        "restore",
                                        "smaller PMU",
                                        "narrow counters"};
using Traits = std::set<Trait>;

// The last two are not a script's, but its guest's.
Traits traits_of(const Script& script, const Capabilities& pmu);

// Such as "missed overflow".
std::string symptom_of(const Mismatch& mismatch);

// "SYMPTOM: TRAIT, TRAIT".
std::string shape_of(const std::string& symptom, const Traits& traits);

}  // namespace vpmu::explore
