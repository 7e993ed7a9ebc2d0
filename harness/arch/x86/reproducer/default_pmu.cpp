// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/reproducer/default_pmu.hpp"

#include <algorithm>

#include "harness/arch/x86/model/cpu_profiles.hpp"

namespace vpmu {

Capabilities default_pmu(Vendor vendor, const PmuShape& shape) {
  Capabilities pmu = model::default_cpu_profile(vendor).pmu;
  // KVM gives a guest no more than the host has.
  const auto limit = [](unsigned& offered, PmuShape::Number asked) {
    offered = std::min(offered, static_cast<unsigned>(asked.value_or(offered)));
  };
  const auto limit_counters = [](std::uint64_t& mask, PmuShape::Number count) {
    if (count) mask &= low_bits(static_cast<unsigned>(*count));
  };
  limit(pmu.version, shape.version);
  limit_counters(pmu.general_mask, shape.counters);
  if (pmu.is_amd()) {
    if (pmu.has_global_control()) return pmu;
    pmu.version = 1;
    pmu.core_counters = pmu.general_counters() == amd::core_counters;
    if (!pmu.core_counters) pmu.general_mask = low_bits(amd::legacy_counters);
    return pmu;
  }
  if (pmu.version == 0) return {.vendor = vendor};
  limit(pmu.general_width, shape.width);
  limit_counters(pmu.fixed_mask, pmu.has_global_control() ? shape.fixed_counters : 0);
  limit(pmu.fixed_width, shape.fixed_width);
  pmu.architectural_events &= ~static_cast<std::uint32_t>(shape.hidden_events.value_or(0));
  pmu.perf_capabilities &= shape.capabilities.value_or(low_bits(64));
  if (shape.tsx == 0U) pmu.transactions = false;
  return pmu;
}

}  // namespace vpmu
