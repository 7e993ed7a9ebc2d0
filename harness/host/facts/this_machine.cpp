// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/facts/this_machine.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "harness/host/facts/facts.hpp"
#include "harness/host/perf/affinity.hpp"

namespace vpmu::host {

std::vector<unsigned> usable_cpus() { return perf::allowed_cpus(); }

std::optional<std::string> why_kvm_is_unusable() {
  if (access("/dev/kvm", R_OK | W_OK) == 0) return std::nullopt;
  if (errno != ENOENT)
    return fmt::format("cannot use /dev/kvm ({}): join the kvm group", std::strerror(errno));
  return "there is no /dev/kvm: enable virtualization and load " + kvm_module_for(arch::this_cpu());
}

std::optional<std::string> why_this_machine_gives_no_guest_pmu(bool must_be_mediated) {
  if (auto obstacle = why_kvm_is_unusable()) return obstacle;
  const Facts facts = Facts::gather();
  if (auto obstacle = why_guests_get_no_pmu(facts)) return obstacle;
  return must_be_mediated ? why_pmu_is_not_mediated(facts) : std::nullopt;
}

}  // namespace vpmu::host
