// SPDX-License-Identifier: GPL-2.0-or-later
// An event filter says which events a VMM lets its guest count. KVM's api.rst describes it under
// KVM_SET_PMU_EVENT_FILTER.
#pragma once

#include <vector>

#include "harness/arch/x86/pmu/selector.hpp"

namespace vpmu {

enum class FilterAction : std::uint32_t { allow, deny };

struct EventFilter {
  static constexpr std::size_t max_entries = 300;
  static constexpr std::uint32_t masked_entries = 1;  // This is a bit of `flags`.

  FilterAction action = FilterAction::deny;
  std::vector<std::uint64_t> entries{};  // Each entry is an event_code() or a masked_entry().
  std::uint32_t fixed_counters = 0;      // This has a bit for each fixed counter.
  std::uint32_t flags = 0;
};

// Returns an entry that matches each unit mask of the event that equals `match` within `mask`.
constexpr std::uint64_t masked_entry(std::uint64_t event_select, std::uint64_t mask,
                                     std::uint64_t match) {
  return event_select | (mask & 0xff) << 56 | (match & 0xff) << 8;
}

// Returns a masked entry that takes its matches out of the list.
constexpr std::uint64_t excluding(std::uint64_t entry) { return entry | bit(55); }

// An EventList is small enough for one step of a program. It has a bit for each Event of the
// general counters, and a bit for each fixed counter.
struct EventList {
  std::uint64_t bits = 0;

  static constexpr EventList of(Event event) { return {bit(static_cast<unsigned>(event))}; }
  // Returns the list whose denial stops this counter from counting that event.
  static constexpr EventList of(Counter counter, Event event) {
    return counter.is_fixed() ? EventList{counter.global_bit()} : of(event);
  }
};

// A ListFilter is the filter that a step asks the VMM for. A new VM's filter denies nothing.
struct ListFilter {
  FilterAction action = FilterAction::deny;
  EventList events{};

  [[nodiscard]] bool allows(Counter counter, std::optional<Event> event) const;
  [[nodiscard]] EventFilter encoded_for(Vendor vendor) const;
};

}  // namespace vpmu
