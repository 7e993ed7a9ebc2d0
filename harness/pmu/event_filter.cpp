#include "harness/pmu/event_filter.hpp"

namespace vpmu {

bool EventList::has(Counter counter, std::optional<Event> event) const {
  return event && (bits & of(counter, *event).bits) != 0;
}

EventFilter EventList::as_filter(Vendor vendor, FilterAction action) const {
  EventFilter filter{.action = action, .fixed_counters = static_cast<std::uint32_t>(bits >> 32)};
  for (unsigned index = 0; index < known_events; ++index) {
    const auto code = event_code(vendor, static_cast<Event>(index));
    if (code && (bits & bit(index)) != 0) filter.entries.push_back(*code);
  }
  return filter;
}

}  // namespace vpmu
