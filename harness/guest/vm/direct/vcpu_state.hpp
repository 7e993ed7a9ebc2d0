// SPDX-License-Identifier: GPL-2.0-or-later
// All of a vCPU that the agent and its programs can change. They use no FPU or debug register.
#pragma once

#include "harness/host/kvm/vcpu_fd.hpp"

namespace vpmu::direct {

struct MsrValue {
  Msr msr;
  std::uint64_t value;
};

// The registers of the PMU that KVM lists. It does not list the branch records.
std::vector<MsrValue> save_pmu(const kvm::System& system, const kvm::VcpuFd& vcpu);

// Seed 0 keeps the order. Returns the registers whose values KVM refused.
std::vector<Msr> restore_msrs(const kvm::VcpuFd& vcpu, std::vector<MsrValue> msrs,
                              std::uint64_t order_seed = 0);

class VcpuState {
 public:
  VcpuState(const kvm::System& system, const kvm::VcpuFd& vcpu);

  // As restore_msrs().
  [[nodiscard]] std::vector<Msr> restore(const kvm::VcpuFd& vcpu, std::uint64_t order_seed) const;

 private:
  kvm_mp_state run_state_;  // first, as reading it makes KVM take a waiting INIT or SIPI
  kvm_regs registers_;
  kvm_sregs system_registers_;
  kvm_lapic_state apic_;
  kvm_vcpu_events events_;
  std::vector<MsrValue> msrs_;
  std::vector<MsrValue> branch_records_;
};

// In flat 32-bit protected mode, as PVH has it.
void start_at(const kvm::VcpuFd& vcpu, std::uint64_t entry);

std::string describe_registers(const kvm::VcpuFd& vcpu);

}  // namespace vpmu::direct
