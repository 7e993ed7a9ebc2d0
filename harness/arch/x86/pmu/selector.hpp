// SPDX-License-Identifier: GPL-2.0-or-later
// What a counter is told to count, and how each vendor encodes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/arch/x86/pmu/registers.hpp"

namespace vpmu {

// The first are Intel's architectural events, in the order of CPUID leaf 0xA.
enum class Event {
  cycles,
  instructions,
  reference_cycles,
  cache_references,
  cache_misses,
  branches,
  branch_misses,
  topdown_slots,
  // No CPUID bit promises these. On Intel an instruction that both loads and stores is all three,
  // and any other access is the last too. On AMD each instruction is one of them at most.
  loads,
  stores,
  loads_and_stores,
};
inline constexpr unsigned known_events = 11;
constexpr bool is_memory_event(Event event) { return event >= Event::loads; }
std::string_view name_of(Event event);

// The selector's event and unit mask bits, if the vendor's servers agree on them.
std::optional<std::uint64_t> event_code(Vendor vendor, Event event);

// Nothing past fixed counter 3.
std::optional<Event> event_of_fixed_counter(unsigned index);

enum class Ring { kernel, user };
enum class Rings { none = 0, kernel = 1, user = 2, both = 3 };

constexpr bool includes(Rings rings, Ring ring) {
  return rings == Rings::both || rings == (ring == Ring::user ? Rings::user : Rings::kernel);
}

namespace selector_bit {
inline constexpr std::uint64_t user = bit(16);
inline constexpr std::uint64_t kernel = bit(17);
inline constexpr std::uint64_t edge = bit(18);
inline constexpr std::uint64_t pin_control = bit(19);
inline constexpr std::uint64_t interrupt = bit(20);
inline constexpr std::uint64_t any_thread = bit(21);
inline constexpr std::uint64_t enable = bit(22);
inline constexpr std::uint64_t invert = bit(23);
inline constexpr std::uint64_t intel_in_transaction = bit(32);
inline constexpr std::uint64_t intel_checkpointed = bit(33);
inline constexpr std::uint64_t intel_adaptive_record = bit(34);
inline constexpr std::uint64_t amd_high_event = 0xfULL << 32;
inline constexpr std::uint64_t amd_guest_only = bit(40);
inline constexpr std::uint64_t amd_host_only = bit(41);
inline constexpr std::uint64_t amd_host_and_guest = amd_guest_only | amd_host_only;
}  // namespace selector_bit

struct Selector {
  std::optional<Event> event{};  // nothing: a code that this suite does not know
  Rings rings = Rings::both;
  bool interrupt = false;
  std::uint8_t counter_mask = 0;
  bool invert = false;
  bool edge = false;
  bool enabled = true;

  bool operator==(const Selector&) const = default;
};

std::uint64_t encode(Vendor vendor, const Selector& selector);
Selector decode(Vendor vendor, std::uint64_t bits);

// The same for one counter's four bits of Intel's fixed counter control register.
constexpr std::uint64_t fixed_control_field(unsigned index) { return 0xfULL << (4 * index); }
constexpr std::uint64_t fixed_any_thread(unsigned index) { return bit(4 * index + 2); }
constexpr std::uint64_t fixed_adaptive_record(unsigned index) { return bit(32 + 4 * index); }
std::uint64_t encode_fixed(unsigned index, const Selector& selector);
Selector decode_fixed(unsigned index, std::uint64_t fixed_control);

}  // namespace vpmu
