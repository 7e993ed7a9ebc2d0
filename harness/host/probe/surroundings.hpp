// SPDX-License-Identifier: GPL-2.0-or-later
// Where this process runs, as far as CPUID, /proc and /sys tell anyone.
#pragma once

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/host/probe/hypervisors.hpp"

namespace vpmu::probe {

struct Surroundings {
  CpuIdentity cpu{};
  Capabilities pmu{};
  std::optional<Hypervisor> hypervisor{};
  std::string kernel{};
  bool in_container = false;

  // A capability in a user namespace counts for nothing here.
  bool has_sys_admin = false;
  bool has_perfmon = false;
  bool under_seccomp = false;
  bool selinux_enforces = false;
  std::string security_label{};  // empty if the process is unconfined
  std::optional<int> perf_event_paranoid{};

  bool nmi_watchdog = false;
  bool rdpmc_is_off = false;
  bool has_ibs = false;

  static Surroundings gather();

  // Such as "a container in a guest of KVM".
  [[nodiscard]] std::string place() const;
  // Who can change this kernel's settings.
  [[nodiscard]] std::string administrator() const;
};

}  // namespace vpmu::probe
