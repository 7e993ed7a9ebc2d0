// SPDX-License-Identifier: GPL-2.0-or-later
// System wraps /dev/kvm on x86, and tells what KVM offers to any VM.
#pragma once

#include <vector>

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/host/kvm/descriptors.hpp"
#include "harness/host/kvm/x86/cpuid_table.hpp"

namespace vpmu::kvm {

// Debian 12's headers are older than this capability.
inline constexpr int cap_masked_events = 226;

class System : public SystemDescriptor {
 public:
  System();

  [[nodiscard]] const CpuidTable& cpuid() const { return cpuid_; }
  [[nodiscard]] Capabilities offered_pmu() const { return enumerate_pmu(std::cref(cpuid_)); }
  // Returns the MSRs that a VMM must save and restore.
  [[nodiscard]] const std::vector<Msr>& listed_msrs() const { return listed_msrs_; }
  // Returns the most that a guest's IA32_PERF_CAPABILITIES may hold.
  [[nodiscard]] std::uint64_t perf_capabilities() const;

 private:
  CpuidTable cpuid_;
  std::vector<Msr> listed_msrs_;
};

}  // namespace vpmu::kvm
