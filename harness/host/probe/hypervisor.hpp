// SPDX-License-Identifier: GPL-2.0-or-later
// This header describes a hypervisor, with the settings by which it gives a guest more of the PMU.
#pragma once

#include <string>

namespace vpmu::probe {

// A setting is empty if the hypervisor has none, or if none is known.
struct Hypervisor {
  std::string name{};
  std::string pmu_setting{};
  std::string precise_setting{};
  std::string branch_records_setting{};
  std::string nesting_setting{};

  [[nodiscard]] bool is_kvm() const { return name == "KVM"; }
};

// The probe tells the user to ask this party about anything that the hypervisor decides.
inline constexpr const char* provider = "whoever runs the hypervisor, such as your cloud provider";

}  // namespace vpmu::probe
