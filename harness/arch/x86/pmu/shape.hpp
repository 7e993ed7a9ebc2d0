// SPDX-License-Identifier: GPL-2.0-or-later
// A PMU that a VMM gives its guest in place of KVM's own, by changing CPUID.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/arch/x86/pmu/cpuid.hpp"

namespace vpmu {

// What is absent stays as KVM offers it. Of all this, AMD's CPUID has only the version and the
// number of counters, and without PerfMonV2 that number is 4 or 6.
struct PmuShape {
  using Number = std::optional<std::uint64_t>;
  Number version{};
  Number counters{};
  Number width{};
  Number fixed_counters{};
  Number fixed_width{};
  Number hidden_events{};  // the bits to set in EBX of leaf 0xA
  Number capabilities{};   // the bits of IA32_PERF_CAPABILITIES to keep
  Number tsx{};            // 0 hides it

  // What the guest is told for a leaf, where `offered` is KVM's own answer.
  [[nodiscard]] CpuidResult apply(const Cpuid& offered, std::uint32_t number) const;

  bool operator==(const PmuShape&) const = default;
};

// Such as "version=1,counters=2", and back. Parsing throws std::invalid_argument with the cause.
std::string to_text(const PmuShape& shape);
PmuShape parse_shape(std::string_view text);

// A shape may stand in place of a guest's CPU model.
inline bool names_a_shape(std::string_view cpu_model) {
  return cpu_model.find('=') != std::string_view::npos;
}

}  // namespace vpmu
