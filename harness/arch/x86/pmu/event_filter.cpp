// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/pmu/event_filter.hpp"

namespace vpmu {

bool ListFilter::allows(Counter counter, std::optional<Event> event) const {
  const bool is_listed = event && (events.bits & EventList::of(counter, *event).bits) != 0;
  return is_listed == (action == FilterAction::allow);
}

EventFilter ListFilter::encoded_for(Vendor vendor) const {
  const std::uint64_t bits = events.bits;
  EventFilter filter{.action = action, .fixed_counters = static_cast<std::uint32_t>(bits >> 32)};
  for (unsigned index = 0; index < known_events; ++index) {
    const auto code = event_code(vendor, static_cast<Event>(index));
    if (code && (bits & bit(index)) != 0) filter.entries.push_back(*code);
  }
  return filter;
}

}  // namespace vpmu
