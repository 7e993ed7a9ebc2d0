// SPDX-License-Identifier: GPL-2.0-or-later
// This header names what a counter can count, and at which privilege levels, on any architecture.
//
// It is all inline, because the Linux agent includes it and links none of our libraries.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace vpmu {

// The first eight events have the order of Intel's architectural events in CPUID leaf 0xA. The x86
// code relies on that order.
enum class Event {
  cycles,
  instructions,
  reference_cycles,
  cache_references,
  cache_misses,
  branches,
  branch_misses,
  topdown_slots,
  // No CPU enumerates the memory events. On Intel, an instruction that loads and stores counts as
  // all three, and every other access also counts as loads_and_stores. On AMD, an instruction
  // counts as at most one of them.
  loads,
  stores,
  loads_and_stores,
};
inline constexpr unsigned known_events = 11;

constexpr bool is_memory_event(Event event) { return event >= Event::loads; }

constexpr std::string_view name_of(Event event) {
  constexpr std::array<std::string_view, known_events> names{
      "cycles",       "instructions", "reference cycles", "cache references",
      "cache misses", "branches",     "branch misses",    "top-down slots",
      "loads",        "stores",       "loads and stores"};
  return names.at(static_cast<std::size_t>(event));
}

enum class Ring { kernel, user };
enum class Rings { none = 0, kernel = 1, user = 2, both = 3 };

constexpr bool includes(Rings rings, Ring ring) {
  return rings == Rings::both || rings == (ring == Ring::user ? Rings::user : Rings::kernel);
}

}  // namespace vpmu
