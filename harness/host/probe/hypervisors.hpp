// SPDX-License-Identifier: GPL-2.0-or-later
// The hypervisors that CPUID can name, and the settings by which each gives a guest more.
#pragma once

#include <optional>
#include <string>

#include "harness/arch/x86/pmu/cpuid.hpp"

namespace vpmu::probe {

// A setting is empty where there is none, or none is known.
struct Hypervisor {
  std::string name{};
  std::string pmu_setting{};
  std::string precise_setting{};
  std::string branch_records_setting{};
  std::string nesting_setting{};

  [[nodiscard]] bool is_kvm() const { return name == "KVM"; }
};

// Nothing on bare metal.
std::optional<Hypervisor> identify_hypervisor(const Cpuid& cpuid);

}  // namespace vpmu::probe
