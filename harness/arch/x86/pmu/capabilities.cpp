// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/pmu/capabilities.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vpmu {
namespace {

std::vector<Counter> list_counters(Counter::Kind kind, unsigned count) {
  std::vector<Counter> counters;
  for (unsigned index = 0; index < count; ++index) counters.push_back({kind, index});
  return counters;
}

Capabilities enumerate_amd(const Cpuid& cpuid) {
  const std::uint32_t features = leaf_if_present(cpuid, leaf::extended_features).ecx;
  const CpuidResult extension = leaf_if_present(cpuid, leaf::amd_pmu);
  Capabilities pmu{.vendor = Vendor::amd,
                   .version = 1,
                   .general_counters = amd::legacy_counters,
                   .general_width = amd::counter_width,
                   .core_counters = (features & feature::extended_ecx_core_counters) != 0};
  pmu.amd_lbr = (extension.eax & bit(1)) != 0;
  pmu.amd_freeze_on_pmi = (extension.eax & bit(2)) != 0;
  if (pmu.core_counters) pmu.general_counters = amd::core_counters;
  if ((extension.eax & 1) != 0) {
    pmu.version = 2;
    pmu.general_counters = extension.ebx & 0xf;
  }
  return pmu;
}

Capabilities enumerate_intel(const Cpuid& cpuid) {
  constexpr std::uint32_t ebx_hle_or_rtm = feature::ebx_lock_elision | feature::ebx_transactions;
  constexpr std::uint32_t edx_architectural_lbr = 1U << 19;
  const CpuidResult features = cpuid(leaf::features);
  const CpuidResult more_features = leaf_if_present(cpuid, leaf::more_features);
  const CpuidResult words = leaf_if_present(cpuid, leaf::intel_pmu);
  const unsigned version = words.eax & 0xff;
  if (version == 0) return {};
  return {
      .vendor = Vendor::intel,
      .version = version,
      .general_counters = words.eax >> 8 & 0xff,
      .general_width = words.eax >> 16 & 0xff,
      .fixed_counters = version >= 2 ? words.edx & 0x1f : 0,
      .fixed_width = version >= 2 ? words.edx >> 5 & 0xff : 0,
      .architectural_events = static_cast<std::uint32_t>(~words.ebx & low_bits(words.eax >> 24)),
      .has_perf_capabilities = (features.ecx & feature::ecx_perf_capabilities) != 0,
      .debug_store = (features.edx & feature::edx_debug_store) != 0,
      .transactions = (more_features.ebx & ebx_hle_or_rtm) != 0,
      .architectural_lbr = (more_features.edx & edx_architectural_lbr) != 0,
      // Its first subleaf has a bit in EAX for each valid one, and a hypervisor hides it with 0.
      .extended_enumeration = leaf_if_present(cpuid, leaf::intel_pmu_extension).eax != 0};
}

}  // namespace

bool Capabilities::has(Event event) const {
  if (is_memory_event(event)) return false;
  return vendor == Vendor::amd ? event_code(vendor, event).has_value()
                               : (architectural_events & bit(static_cast<unsigned>(event))) != 0;
}

bool Capabilities::has(Counter counter) const {
  return counter.is_fixed() ? counter.index < std::min(fixed_counters, max_fixed_counters)
                            : counter.index < std::min(general_counters, max_general_counters);
}

std::vector<Counter> Capabilities::general_list() const {
  return list_counters(Counter::Kind::general, std::min(general_counters, max_general_counters));
}

std::vector<Counter> Capabilities::fixed_list() const {
  return list_counters(Counter::Kind::fixed, std::min(fixed_counters, max_fixed_counters));
}

std::vector<Counter> Capabilities::counters() const {
  auto all = general_list();
  std::ranges::copy(fixed_list(), std::back_inserter(all));
  return all;
}

Msr Capabilities::value_register(Counter counter) const {
  if (vendor == Vendor::amd) {
    return core_counters ? amd::core_counter(counter.index) : amd::legacy_counter(counter.index);
  }
  if (counter.is_fixed()) return intel::fixed_counter(counter.index);
  return has_full_width_aliases() ? intel::full_width_counter(counter.index)
                                  : intel::counter(counter.index);
}

Msr Capabilities::control_register(Counter counter) const {
  if (vendor == Vendor::amd) {
    return core_counters ? amd::core_selector(counter.index) : amd::legacy_selector(counter.index);
  }
  return counter.is_fixed() ? intel::fixed_control : intel::selector(counter.index);
}

Msr Capabilities::global_control() const {
  return vendor == Vendor::amd ? amd::global_control : intel::global_control;
}

Msr Capabilities::global_status() const {
  return vendor == Vendor::amd ? amd::global_status : intel::global_status;
}

Msr Capabilities::global_status_clear() const {
  return vendor == Vendor::amd ? amd::global_status_clear : intel::global_status_clear;
}

std::optional<Counter> Capabilities::counter_at(std::uint32_t rdpmc_index) const {
  const std::uint32_t fixed_flag = fixed(0).rdpmc_index();
  const Counter counter =
      (rdpmc_index & fixed_flag) != 0 ? fixed(rdpmc_index ^ fixed_flag) : general(rdpmc_index);
  return has(counter) ? std::optional(counter) : std::nullopt;
}

Capabilities enumerate_pmu(const Cpuid& cpuid) {
  switch (identify_cpu(cpuid).vendor) {
    case Vendor::amd: return enumerate_amd(cpuid);
    case Vendor::intel: return enumerate_intel(cpuid);
    case Vendor::unknown: break;
  }
  return {.vendor = Vendor::unknown};
}

std::string describe(const Capabilities& pmu) {
  if (pmu.version == 0) return "no PMU";
  if (pmu.vendor == Vendor::amd) {
    return fmt::format("AMD PMU, {} {} counters{}", pmu.general_counters,
                       pmu.core_counters ? "core" : "legacy",
                       pmu.version >= 2 ? ", PerfMonV2" : "");
  }
  return fmt::format("Intel PMU version {}, {} general and {} fixed counters", pmu.version,
                     pmu.general_counters, pmu.fixed_counters);
}

std::vector<std::string> features_beyond_the_suites(const Capabilities& pmu) {
  constexpr unsigned newest_pebs_format = 5;
  std::vector<std::string> features;
  if (pmu.version > 2) features.push_back(fmt::format("PMU version {}", pmu.version));
  for (unsigned index = max_general_counters; index < pmu.general_counters; ++index) {
    features.push_back(fmt::format("general counter {}", index));
  }
  for (std::size_t index = pmu.fixed_list().size(); index < pmu.fixed_counters; ++index) {
    features.push_back(fmt::format("fixed counter {}", index));
  }
  for (auto index = static_cast<unsigned>(Event::topdown_slots) + 1; index < 32; ++index) {
    if ((pmu.architectural_events & bit(index)) != 0) {
      features.push_back(fmt::format("architectural event {}", index));
    }
  }
  if (pmu.pebs_format() > newest_pebs_format) {
    features.push_back(fmt::format("PEBS record format {}", pmu.pebs_format()));
  }
  // IA32_PERF_CAPABILITIES has a format of its own for the architectural LBR.
  if (pmu.architectural_lbr || (pmu.lbr_format() != 0 && !pmu.has_model_specific_lbr()))
    features.emplace_back("architectural LBR");
  if (pmu.extended_enumeration) features.emplace_back("CPUID leaf 0x23");
  if (pmu.amd_lbr) features.emplace_back("LBR (LbrExtV2)");
  if (pmu.amd_freeze_on_pmi) features.emplace_back("freezing on a PMI (LbrAndPmcFreeze)");
  return features;
}

}  // namespace vpmu
