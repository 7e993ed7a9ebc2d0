// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/agent/calibration.hpp"

#include <algorithm>

namespace vpmu {
namespace {

constexpr std::uint64_t probed_exits = 32;
constexpr unsigned tries = 8;

std::uint64_t branches_in(Guest& guest, const Program& work) {
  Program program = guest.program().clear_pmu().enable(general(0), Event::branches).then(work);
  return guest.run(program.disable(general(0)).read(general(0)).clear_pmu())[0].value();
}

// Returns what the exits added, which wraps to a huge number if they took events away.
std::uint64_t excess_at_exits(Guest& guest) {
  // The least of several tries has met no interrupt of the host's.
  const auto branches_in_faults = [&](Fault kind) {
    Program work;
    for (std::uint64_t count = 0; count < probed_exits; ++count) work.fault(kind);
    std::uint64_t least = branches_in(guest, work);
    for (unsigned tried = 1; tried < tries; ++tried)
      least = std::min(least, branches_in(guest, work));
    return least;
  };
  return branches_in_faults(Fault::invalid_opcode) - branches_in_faults(Fault::divide_error);
}

bool counts_entries_after_interrupts(Guest& guest) {
  // Long enough to meet a few of the host's timer ticks.
  constexpr std::uint64_t turns = 30'000'000;
  const Clock::time_point started = Clock::now();
  const std::uint64_t excess =
      branches_in(guest, Program().loop(1 + turns)) - branches_in(guest, Program().loop(1)) - turns;
  const Tolerances widened{.entries_count_as_branches = true};
  return excess > 0 && widened.time_passing(Event::branches, Clock::now() - started).allows(excess);
}

}  // namespace

CountedEntries measure_counted_entries(Guest& guest) {
  const std::uint64_t excess = excess_at_exits(guest);
  // An exit can bring another with it, as when a page is touched for the first time.
  if (excess > 0 && excess < 2 * probed_exits)
    return excess >= probed_exits ? CountedEntries::all : CountedEntries::some;
  return counts_entries_after_interrupts(guest) ? CountedEntries::some : CountedEntries::none;
}

bool can_force_emulation(Guest& guest) {
  return !guest.run(Program().cpuid(leaf::vendor).emulated().may_fault())[0].fault();
}

}  // namespace vpmu
