// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/platform.hpp"

#include <fmt/core.h>

namespace vpmu {

std::string describe(const Platform& platform, bool on_direct_vmm) {
  const auto& host = platform.kvm_host;
  if (!host) return "Seen on the bare PMU model (emulated).";
  return fmt::format("Seen on Linux {}{}, {}, {}{}.", host->kernel_release,
                     host->is_mediated() ? " with the mediated PMU" : "",
                     on_direct_vmm ? "no QEMU" : "QEMU " + to_text(platform.qemu), host->cpu.brand,
                     host->cpu.is_emulated() ? " (emulated)" : "");
}

}  // namespace vpmu
