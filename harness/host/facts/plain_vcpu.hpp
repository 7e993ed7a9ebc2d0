// SPDX-License-Identifier: GPL-2.0-or-later
// A plain vCPU comes straight from /dev/kvm and never runs. It shows KVM's state before any QEMU
// has set it.
#pragma once

#include "harness/host/kvm/native/kvm.hpp"

namespace vpmu::host {

class PlainVcpu {
 public:
  // The vCPU gets every CPU feature that KVM supports.
  PlainVcpu() { vcpu_.offer_all_features(system_); }

  [[nodiscard]] const Capabilities& pmu() const { return pmu_; }
  [[nodiscard]] const kvm::VcpuFd& fd() const { return vcpu_; }

 private:
  kvm::System system_;
  kvm::VmFd vm_{system_};
  kvm::VcpuFd vcpu_{vm_};
  Capabilities pmu_ = system_.offered_pmu();
};

// Creates a VM with one vCPU, and closes it again. Returns 0, or the errno with which KVM refused.
int error_creating_a_vcpu();

}  // namespace vpmu::host
