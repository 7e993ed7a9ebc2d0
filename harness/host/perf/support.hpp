// SPDX-License-Identifier: GPL-2.0-or-later
// What the running kernel's perf offers this process.
#pragma once

#include <cstdint>

#include "harness/arch/x86/pmu/registers.hpp"
#include "harness/host/perf/attr.hpp"

namespace vpmu::perf {

struct KernelSupport {
  bool has_pmu = false;
  Vendor vendor = Vendor::intel;
  unsigned pebs_levels = 0;  // the core PMU's caps/max_precise
  // A bit for each level. KVM hides extended PEBS, and without it some CPUs cannot sample cycles.
  unsigned levels_without_cycles = 0;
  unsigned levels_with_only_loads = 0;  // those of them at which loads can be sampled
  bool ibs = false;
  bool ibs_only_per_cpu = false;  // before Linux 6.2 (30093056f7b2)
  bool ibs_filters_rings = false;
  std::uint64_t max_sample_rate = 0;
  bool may_watch_user = false;
  bool may_watch_kernel = false;
  bool may_watch_cpus = false;
  // Set by whoever keeps such a VM alive. The core PMU then refuses events that watch guests.
  bool beside_mediated_vm = false;

  static KernelSupport gather();

  [[nodiscard]] bool lacks_cycles_at(unsigned level, Scope scope) const {
    if (ibs_only_per_cpu && scope == Scope::task && level > 0) return true;
    return (levels_without_cycles >> level & 1) != 0;
  }

  [[nodiscard]] bool has_only_loads_at(unsigned level) const {
    return (levels_with_only_loads >> level & 1) != 0;
  }

  // AMD's driver hands levels 1 and 2 to IBS, and advertises 0.
  [[nodiscard]] unsigned max_precise() const { return ibs ? 2 : pebs_levels; }
};

// The number in a file of /proc or /sys, or 0.
std::uint64_t number_in(const char* file);

}  // namespace vpmu::perf
