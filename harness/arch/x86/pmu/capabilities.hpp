// SPDX-License-Identifier: GPL-2.0-or-later
// The one record of what a PMU says it has. Tests ask this, never the CPU's name.
#pragma once

#include <string>
#include <vector>

#include "harness/arch/x86/pmu/cpuid.hpp"
#include "harness/arch/x86/pmu/registers.hpp"
#include "harness/arch/x86/pmu/selector.hpp"

namespace vpmu {

struct Capabilities {
  Vendor vendor = Vendor::intel;
  unsigned version = 0;  // AMD: 2 with PerfMonV2, else 1
  unsigned general_counters = 0;
  unsigned general_width = 0;
  unsigned fixed_counters = 0;
  unsigned fixed_width = 0;
  bool core_counters = false;              // AMD's PerfCtrExtCore
  std::uint32_t architectural_events = 0;  // Intel: a bit for each that is available
  bool has_perf_capabilities = false;
  std::uint64_t perf_capabilities = 0;  // the register; CPUID alone leaves it 0
  bool debug_store = false;
  bool transactions = false;  // Intel's TSX, which adds two selector bits

  // The suites do not test these, and only warn of them.
  bool architectural_lbr = false;
  bool extended_enumeration = false;  // CPUID leaf 0x23
  bool amd_lbr = false;               // LbrExtV2
  bool amd_freeze_on_pmi = false;     // LbrAndPmcFreeze

  [[nodiscard]] bool has_global_control() const { return version >= 2; }
  [[nodiscard]] bool has_full_width_aliases() const {
    return (perf_capabilities & intel::capability_full_width) != 0;
  }
  [[nodiscard]] bool has_adaptive_pebs() const {
    return (perf_capabilities & intel::capability_adaptive_pebs) != 0;
  }
  // What KVM needs of the host's PMU, in order to give it to guests directly.
  [[nodiscard]] bool can_be_mediated() const { return version >= (vendor == Vendor::amd ? 2 : 4); }
  [[nodiscard]] unsigned lbr_format() const { return perf_capabilities & 0x3f; }
  [[nodiscard]] bool has_model_specific_lbr() const {
    constexpr unsigned architectural = 0x3f;
    return lbr_format() != 0 && lbr_format() != architectural;
  }
  [[nodiscard]] unsigned pebs_format() const { return perf_capabilities >> 8 & 0xf; }
  [[nodiscard]] bool has(Event event) const;
  [[nodiscard]] bool has(Counter counter) const;

  [[nodiscard]] std::vector<Counter> general_list() const;
  [[nodiscard]] std::vector<Counter> fixed_list() const;
  [[nodiscard]] std::vector<Counter> counters() const;
  [[nodiscard]] std::uint64_t general_bits() const { return low_bits(general_counters); }
  [[nodiscard]] std::uint64_t counter_bits() const {
    return general_bits() | low_bits(fixed_counters) << 32;
  }
  [[nodiscard]] std::uint64_t max_value(Counter counter) const {
    return low_bits(counter.is_fixed() ? fixed_width : general_width);
  }

  // The registers that a current driver would pick.
  [[nodiscard]] Msr value_register(Counter counter) const;
  [[nodiscard]] Msr control_register(Counter counter) const;
  [[nodiscard]] Msr global_control() const;
  [[nodiscard]] Msr global_status() const;
  [[nodiscard]] Msr global_status_clear() const;

  // The counter that RDPMC reads for `index`, if this PMU has it.
  [[nodiscard]] std::optional<Counter> counter_at(std::uint32_t rdpmc_index) const;

  bool operator==(const Capabilities&) const = default;
};

// AMD has no way to say "no PMU": its four legacy counters are always claimed.
Capabilities enumerate_pmu(const Cpuid& cpuid);

std::string describe(const Capabilities& pmu);

// One line for each thing that the PMU offers and the suites do not cover.
std::vector<std::string> features_beyond_the_suites(const Capabilities& pmu);

}  // namespace vpmu
