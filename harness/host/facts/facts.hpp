// SPDX-License-Identifier: GPL-2.0-or-later
// What is true of the machine that this process runs on. Nothing here changes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/base/version.hpp"

namespace vpmu::host {

struct Facts {
  CpuIdentity cpu{};
  Capabilities pmu{};
  std::string kernel_release{};
  Version kernel{};
  std::map<std::string, std::string> kvm_parameters{};  // those that bear on the PMU
  bool kernel_drives_pmu = false;
  bool nmi_watchdog = false;
  std::string kernel_build{};
  std::string hostname{};
  std::string microcode{};
  std::string core_types{};
  std::string smt{};
  std::optional<int> perf_event_paranoid{};

  static Facts gather();

  [[nodiscard]] bool kvm_has(const std::string& parameter, std::string_view value) const;
  [[nodiscard]] bool is_mediated() const { return kvm_has("enable_mediated_pmu", "Y"); }
};

// Debian keeps the stable level out of some releases ("6.1.0-47") but names it in `build`.
Version kernel_version(std::string_view release, std::string_view build);

std::optional<std::string> why_kvm_is_unusable();

// Goes by the host alone. If the host can give a guest a PMU and the guest still has
// none that works, that is a failure for the suites to report, not a reason to skip.
std::optional<std::string> why_guests_get_no_pmu(const Facts& facts);

std::optional<std::string> why_pmu_is_not_mediated(const Facts& facts);

// The CPUs that this process may run on.
std::vector<unsigned> usable_cpus();

}  // namespace vpmu::host
