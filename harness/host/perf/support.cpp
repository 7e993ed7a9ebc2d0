// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/perf/support.hpp"

#include <cpuid.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "harness/arch/x86/pmu/vendor.hpp"
#include "harness/host/perf/event.hpp"

namespace vpmu::perf {
namespace {

// Rights depend on a sysctl, capabilities, security modules and seccomp, so this just tries.
bool may_watch(Place place, bool kernel_too) {
  perf_event_attr attr = to_kernel({.exclude_kernel = !kernel_too});
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  return static_cast<bool>(open_event(attr, place));
}

// On these, Linux samples precise cycles through another event, and needs no extended PEBS.
bool has_pebs_alias_for_cycles() {
  std::string name;
  std::ifstream("/sys/bus/event_source/devices/cpu/caps/pmu_name") >> name;
  constexpr std::array names{"nehalem", "westmere",  "sandybridge", "ivybridge",
                             "haswell", "broadwell", "skylake"};
  return std::ranges::find(names, name) != names.end();
}

int error_sampling(Event event, unsigned level) {
  return PerfEvent({.event = event,
                    .sampling = Sampling::period,
                    .rate = 1'000'000,
                    .precise_ip = level,
                    .exclude_kernel = true})
      .error();
}

// A refusal is accepted only in a VM, where KVM hides extended PEBS, and on a CPU that needs that.
unsigned find_levels_without_cycles() {
  CpuidResult cpu;
  __cpuid(leaf::features, cpu.eax, cpu.ebx, cpu.ecx, cpu.edx);
  if (native_vendor() != Vendor::intel || (cpu.ecx & feature::ecx_hypervisor) == 0) return 0;
  if (has_pebs_alias_for_cycles()) return 0;
  unsigned levels = 0;
  for (unsigned level = 1; level <= max_precise_ip; ++level) {
    if (error_sampling(Event::cycles, level) == EINVAL) levels |= 1U << level;
  }
  return levels;
}

unsigned find_levels_with_loads(unsigned among) {
  for (unsigned level = 1; level <= max_precise_ip; ++level) {
    if ((among >> level & 1) != 0 && error_sampling(Event::loads, level) != 0)
      among &= ~(1U << level);
  }
  return among;
}

// A vendor's kernel may have the feature under an older version.
bool refuses_ibs_for_a_task() {
  return PerfEvent({.sampling = Sampling::period, .rate = 1'000'000, .precise_ip = 1}).error() != 0;
}

// A kernel that is older than the CPU's filter refuses it, so where the CPU has one this tries.
bool ibs_takes_a_ring_filter() {
  CpuidResult cpu;
  __get_cpuid(leaf::ibs, &cpu.eax, &cpu.ebx, &cpu.ecx, &cpu.edx);
  if ((cpu.eax & feature::ibs_eax_ring_filters) == 0) return false;
  return error_sampling(Event::cycles, 1) == 0;
}

bool kernel_is_before(const char* version) {
  utsname names{};
  uname(&names);
  return strverscmp(names.release, version) < 0;
}

}  // namespace

std::uint64_t number_in(const char* file) {
  std::uint64_t number = 0;
  std::ifstream(file) >> number;
  return number;
}

KernelSupport KernelSupport::gather() {
  const bool ibs = access("/sys/bus/event_source/devices/ibs_op", F_OK) == 0;
  const unsigned levels_without_cycles = find_levels_without_cycles();
  return {.has_pmu = access("/sys/bus/event_source/devices/cpu", F_OK) == 0,
          .vendor = native_vendor(),
          .pebs_levels = static_cast<unsigned>(
              number_in("/sys/bus/event_source/devices/cpu/caps/max_precise")),
          .levels_without_cycles = levels_without_cycles,
          .levels_with_only_loads = find_levels_with_loads(levels_without_cycles),
          .ibs = ibs,
          .ibs_only_per_cpu = ibs && kernel_is_before("6.2") && refuses_ibs_for_a_task(),
          .ibs_filters_rings = ibs && ibs_takes_a_ring_filter(),
          .max_sample_rate = number_in("/proc/sys/kernel/perf_event_max_sample_rate"),
          .may_watch_user = may_watch({}, false),
          .may_watch_kernel = may_watch({}, true),
          .may_watch_cpus = may_watch({-1, sched_getcpu()}, true)};
}

}  // namespace vpmu::perf
