// SPDX-License-Identifier: GPL-2.0-or-later
// A vCPU straight from /dev/kvm, which never runs: it shows KVM's state before any QEMU has set it.
#pragma once

#include <optional>

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/host/kvm/vcpu_fd.hpp"

namespace vpmu::host {

class PlainVcpu {
 public:
  // The vCPU gets every CPUID leaf that KVM supports.
  PlainVcpu();

  [[nodiscard]] const Capabilities& pmu() const { return pmu_; }

  // Nothing if KVM refuses.
  [[nodiscard]] std::optional<std::uint64_t> read(Msr msr) const { return vcpu_.read(msr); }

 private:
  kvm::System system_;
  kvm::VmFd vm_{system_};
  kvm::VcpuFd vcpu_{vm_};
  Capabilities pmu_ = enumerate_pmu(system_.cpuid());
};

// Creates a VM with one vCPU, and closes it again. Returns 0, or the errno with which KVM refused.
int error_creating_a_vcpu();

}  // namespace vpmu::host
