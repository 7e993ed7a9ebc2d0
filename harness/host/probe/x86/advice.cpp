// SPDX-License-Identifier: GPL-2.0-or-later
// This file has the probe's advice about Intel's and AMD's PMUs.
#include "harness/host/probe/native/advice.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "harness/host/probe/x86/hypervisors.hpp"

namespace vpmu::probe {
namespace {

// The hypervisors' settings are known to work only for Intel's PMU.
Obstacle withheld(const Surroundings& here, const char* what,
                  const std::string Hypervisor::* setting) {
  if (!here.hypervisor) return {fmt::format("this CPU or its kernel has no {}", what)};
  const Hypervisor& hypervisor = *here.hypervisor;
  if (hypervisor.is_kvm() && here.pmu.vendor == Vendor::amd)
    return {fmt::format("on AMD, KVM gives no guest {}", what)};
  return {fmt::format("{} gives this VM no {}", hypervisor.name, what),
          here.pmu.vendor == Vendor::intel ? hypervisor.*setting : "", provider};
}

const char* name_of_precise_sampling(Vendor vendor) {
  switch (vendor) {
    case Vendor::amd: return "IBS";
    case Vendor::intel: return "PEBS";
    case Vendor::unknown: break;
  }
  return "precise sampling";
}

}  // namespace

std::optional<Hypervisor> this_hypervisor() { return identify_hypervisor(native_cpuid); }

// AMD's CPUID claims counters even where there are none, so only PerfMonV2 proves anything.
bool claims_a_pmu(const Capabilities& pmu) {
  switch (pmu.vendor) {
    case Vendor::amd: return pmu.version >= 2;
    case Vendor::intel: return pmu.version >= 1;
    case Vendor::unknown: break;
  }
  return false;
}

std::optional<Obstacle> why_the_cpu_is_unknown(const Surroundings& here) {
  if (here.cpu.vendor != Vendor::unknown) return std::nullopt;
  return Obstacle{"the kernel found no PMU, and the CPU's vendor is unknown",
                  "use a CPU or a CPU model of Intel's or AMD's",
                  here.hypervisor ? provider : here.administrator()};
}

std::optional<std::string> why_the_cpu_counts_exits(const Capabilities& pmu) {
  if (pmu.vendor != Vendor::amd) return std::nullopt;
  return "AMD's CPUs count each VM entry as the guest's";
}

Obstacle why_no_precise_sampling(const Surroundings& here, int error) {
  if (!here.has_sampler)
    return withheld(here, name_of_precise_sampling(here.pmu.vendor), &Hypervisor::precise_setting);
  if (error != EACCES)
    return {"this kernel has IBS only for whole CPUs", "perf record -a, as root"};
  return {"IBS samples the kernel too, which this process may not watch",
          "sysctl kernel.perf_event_paranoid=1", here.administrator()};
}

Obstacle why_no_branch_records(const Surroundings& here) {
  return withheld(here, "LBR", &Hypervisor::branch_records_setting);
}

std::string how_to_allow_user_mode_reads() {
  return "write 1 to /sys/bus/event_source/devices/cpu*/rdpmc";
}

}  // namespace vpmu::probe
