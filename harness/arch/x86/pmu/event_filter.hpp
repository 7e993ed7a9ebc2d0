// SPDX-License-Identifier: GPL-2.0-or-later
// Which events a VMM lets its guest count. See KVM_SET_PMU_EVENT_FILTER in KVM's api.rst.
#pragma once

#include <vector>

#include "harness/arch/x86/pmu/selector.hpp"

namespace vpmu {

enum class FilterAction : std::uint32_t { allow, deny };

struct EventFilter {
  static constexpr std::size_t max_entries = 300;
  static constexpr std::uint32_t masked_entries = 1;  // in `flags`

  FilterAction action = FilterAction::deny;
  std::vector<std::uint64_t> entries{};  // each an event_code(), or else a masked_entry()
  std::uint32_t fixed_counters = 0;      // a bit for each
  std::uint32_t flags = 0;
};

// It takes in each unit mask of the event that equals `match` within `mask`.
constexpr std::uint64_t masked_entry(std::uint64_t event_select, std::uint64_t mask,
                                     std::uint64_t match) {
  return event_select | (mask & 0xff) << 56 | (match & 0xff) << 8;
}

// Takes what a masked entry matches out of the list again.
constexpr std::uint64_t excluding(std::uint64_t entry) { return entry | bit(55); }

// A list that is short enough for a step of a program. The events are those of general counters.
struct EventList {
  std::uint64_t bits = 0;

  static constexpr EventList of(Event event) { return {bit(static_cast<unsigned>(event))}; }
  // What stops this counter from counting that event.
  static constexpr EventList of(Counter counter, Event event) {
    return counter.is_fixed() ? EventList{counter.global_bit()} : of(event);
  }
};

// What such a step asks of the VMM. A new VM has one that denies nothing.
struct ListFilter {
  FilterAction action = FilterAction::deny;
  EventList events{};

  [[nodiscard]] bool allows(Counter counter, std::optional<Event> event) const;
  [[nodiscard]] EventFilter encoded_for(Vendor vendor) const;
};

}  // namespace vpmu
