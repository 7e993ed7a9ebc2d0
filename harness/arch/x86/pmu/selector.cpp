// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/pmu/selector.hpp"

#include <array>

namespace vpmu {
namespace {

struct EventRow {
  std::uint64_t intel_code;
  std::optional<std::uint64_t> amd_code;  // AMD's cache events change with the family.
};

constexpr std::array<EventRow, known_events> event_rows{{
    {0x003c, 0x76},          // Event::cycles
    {0x00c0, 0xc0},          // Event::instructions
    {0x013c, std::nullopt},  // Event::reference_cycles
    {0x4f2e, std::nullopt},  // Event::cache_references
    {0x412e, std::nullopt},  // Event::cache_misses
    {0x00c4, 0xc2},          // Event::branches
    {0x00c5, 0xc3},          // Event::branch_misses
    {0x01a4, std::nullopt},  // Event::topdown_slots
    {0x81d0, 0x0129},        // Event::loads
    {0x82d0, 0x0229},        // Event::stores
    {0x83d0, 0x0429},        // Event::loads_and_stores
}};

const EventRow& row_of(Event event) { return event_rows.at(static_cast<std::size_t>(event)); }

constexpr unsigned counter_mask_shift = 24;
constexpr std::uint64_t fixed_rings = 0x3;
constexpr std::uint64_t fixed_interrupt = 0x8;

std::optional<Event> event_in(Vendor vendor, std::uint64_t bits) {
  const std::uint64_t code =
      bits & (low_bits(16) | bits_if(vendor == Vendor::amd, selector_bit::amd_high_event));
  // perf uses this encoding for precise level 3.
  constexpr std::uint64_t precisely_distributed_instructions = 0x01c0;
  if (vendor == Vendor::intel && code == precisely_distributed_instructions)
    return Event::instructions;
  constexpr std::uint64_t zen_4_reference_cycles = 0x1'0000'0120;
  if (vendor == Vendor::amd && code == zen_4_reference_cycles) return Event::reference_cycles;
  // On every Zen, Linux takes the L2's requests and misses for its generic cache events.
  if (vendor == Vendor::amd && code == 0xff60) return Event::cache_references;
  if (vendor == Vendor::amd && code == 0x0964) return Event::cache_misses;
  for (unsigned index = 0; index < known_events; ++index) {
    if (event_code(vendor, static_cast<Event>(index)) == code) return static_cast<Event>(index);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> event_code(Vendor vendor, Event event) {
  switch (vendor) {
    case Vendor::amd: return row_of(event).amd_code;
    case Vendor::intel: return row_of(event).intel_code;
    case Vendor::unknown: break;
  }
  return std::nullopt;
}

std::optional<Event> event_of_fixed_counter(unsigned index) {
  constexpr std::array events{Event::instructions, Event::cycles, Event::reference_cycles,
                              Event::topdown_slots};
  return index < events.size() ? std::optional(events.at(index)) : std::nullopt;
}

std::uint64_t encode(Vendor vendor, const Selector& selector) {
  if (vendor == Vendor::unknown) refuse_unknown_vendor();
  return (selector.event ? event_code(vendor, *selector.event).value() : 0) |
         bits_if(includes(selector.rings, Ring::user), selector_bit::user) |
         bits_if(includes(selector.rings, Ring::kernel), selector_bit::kernel) |
         bits_if(selector.edge, selector_bit::edge) |
         bits_if(selector.interrupt, selector_bit::interrupt) |
         bits_if(selector.enabled, selector_bit::enable) |
         bits_if(selector.invert, selector_bit::invert) |
         std::uint64_t{selector.counter_mask} << counter_mask_shift;
}

Selector decode(Vendor vendor, std::uint64_t bits) {
  const auto has = [bits](std::uint64_t flag) { return (bits & flag) != 0; };
  return {.event = event_in(vendor, bits),
          .rings = static_cast<Rings>((has(selector_bit::kernel) ? 1 : 0) |
                                      (has(selector_bit::user) ? 2 : 0)),
          .interrupt = has(selector_bit::interrupt),
          .counter_mask = static_cast<std::uint8_t>(bits >> counter_mask_shift),
          .invert = has(selector_bit::invert),
          .edge = has(selector_bit::edge),
          .enabled = has(selector_bit::enable)};
}

std::uint64_t encode_fixed(unsigned index, const Selector& selector) {
  const std::uint64_t field =
      bits_if(selector.enabled, static_cast<std::uint64_t>(selector.rings)) |
      bits_if(selector.interrupt, fixed_interrupt);
  return field << (4 * index);
}

Selector decode_fixed(unsigned index, std::uint64_t fixed_control) {
  const std::uint64_t field = fixed_control >> (4 * index);
  return {.event = event_of_fixed_counter(index),
          .rings = static_cast<Rings>(field & fixed_rings),
          .interrupt = (field & fixed_interrupt) != 0,
          .enabled = (field & fixed_rings) != 0};
}

}  // namespace vpmu
