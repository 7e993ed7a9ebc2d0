// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/model/activity.hpp"

namespace vpmu::model {
namespace {

constexpr std::uint64_t cycles_per_instruction = 2;
constexpr std::uint64_t slots_per_cycle = 5;
constexpr std::uint64_t max_stall_per_instruction = 1;
constexpr std::uint64_t instructions_per_pretended_entry = 1 << 20;

bool counts_cycles(Event event) {
  return event == Event::cycles || event == Event::reference_cycles ||
         event == Event::topdown_slots;
}

void add_memory_events(Activity& activity, Vendor vendor, const auto& instructions_that) {
  const std::uint64_t loads = instructions_that(LAB_PMU_LOADS);
  const std::uint64_t stores = instructions_that(LAB_PMU_STORES);
  const std::uint64_t both = instructions_that(LAB_PMU_LOADS_AND_STORES);
  const bool overlap = by_vendor(vendor, false, true);
  activity[Event::loads] = loads + (overlap ? both : 0);
  activity[Event::stores] = stores + (overlap ? both : 0);
  activity[Event::loads_and_stores] = both + (overlap ? loads + stores : 0);
}

}  // namespace

std::uint64_t Activity::increment_for(const Selector& selector) const {
  if (!selector.event) return 0;
  // No event happens twice in a cycle, so a mask above 1 is never reached.
  const bool reachable = selector.counter_mask <= 1;
  const std::uint64_t cycles_met = reachable ? (*this)[*selector.event] : 0;
  // Events other than cycles come alone, so each is one edge up and one down.
  if (selector.edge) return counts_cycles(*selector.event) ? 0 : cycles_met;
  const bool inverted = selector.invert && selector.counter_mask != 0;
  return inverted ? (*this)[Event::cycles] - cycles_met : cycles_met;
}

Activity Pipeline::activity_in(unsigned context, const LabPmuCpu& cpu) {
  const LabPmuTallies& from = state_.settled;
  const LabPmuTallies& to = *cpu.tallies;
  // Dividing the totals, not their difference, loses no remainder between spans.
  const auto instructions = [&](std::uint64_t per_event) {
    return to.instructions[context] / per_event - from.instructions[context] / per_event;
  };
  const auto branches = [&](std::uint64_t per_event) {
    return to.branches[context] / per_event - from.branches[context] / per_event;
  };

  std::uint64_t entries = 0;
  if (noise_seed_ && cpu_.counts_vm_entries) {
    // If no hypervisor runs on this CPU, the model pretends that one below it interrupts now and
    // then.
    entries = cpu.is_hypervisor ? to.vm_entries[context] - from.vm_entries[context]
                                : instructions(instructions_per_pretended_entry);
  }
  const std::uint64_t stalls =
      noise_seed_ ? random_up_to(instructions(1) * max_stall_per_instruction) : 0;

  const std::uint64_t flushes = to.cache_flushes[context] - from.cache_flushes[context];

  Activity activity;
  activity[Event::instructions] = instructions(1) + entries;
  activity[Event::branches] = branches(1) + entries;
  if (noise_seed_ && cpu_.events_per_overcount != 0) {
    activity[Event::instructions] += instructions(cpu_.events_per_overcount);
    activity[Event::branches] += branches(cpu_.events_per_overcount);
  }
  activity[Event::cycles] = activity[Event::instructions] * cycles_per_instruction + stalls;
  activity[Event::reference_cycles] = activity[Event::cycles];
  activity[Event::topdown_slots] = activity[Event::cycles] * slots_per_cycle;
  activity[Event::cache_references] = instructions(16) + flushes;
  activity[Event::cache_misses] = instructions(64) + flushes;
  activity[Event::branch_misses] = branches(64);
  add_memory_events(activity, cpu_.pmu.vendor, [&](LabPmuMemoryUse use) {
    return to.memory_uses[use][context] - from.memory_uses[use][context];
  });
  return activity;
}

std::uint64_t Pipeline::skid() { return noise_seed_ ? random_up_to(cpu_.max_skid) : 0; }

std::uint64_t Pipeline::peak_rate(const Selector& selector) const {
  if (!selector.event) return 0;
  if (!counts_cycles(*selector.event) && !selector.invert) {
    const bool is_of_cache =
        selector.event == Event::cache_references || selector.event == Event::cache_misses;
    return is_of_cache || (noise_seed_ && cpu_.events_per_overcount != 0) ? 2 : 1;
  }
  const std::uint64_t cycles =
      cycles_per_instruction + (noise_seed_ ? max_stall_per_instruction : 0);
  return selector.event == Event::topdown_slots ? cycles * slots_per_cycle : cycles;
}

// The standard engines are not plain data, so this is one step of Knuth's MMIX generator.
// The seed chooses the increment and is no part of the state, so one snapshot serves every seed.
std::uint64_t Pipeline::random_up_to(std::uint64_t limit) {
  const std::uint64_t increment = 1442695040888963407U * (2 * noise_seed_.value_or(0) + 1);
  state_.random = state_.random * 6364136223846793005U + increment;
  return (state_.random >> 24) % (limit + 1);
}

}  // namespace vpmu::model
