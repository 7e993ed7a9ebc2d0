// SPDX-License-Identifier: GPL-2.0-or-later
// /dev/kvm itself: what KVM offers to any VM.
#pragma once

#include <linux/kvm.h>

#include <functional>
#include <vector>

#include "harness/arch/x86/pmu/shape.hpp"
#include "harness/base/handles.hpp"

namespace vpmu::kvm {

// Debian 12's headers are older than this capability.
inline constexpr int cap_masked_events = 226;

class CpuidTable {
 public:
  explicit CpuidTable(std::vector<kvm_cpuid_entry2> entries) : entries_(std::move(entries)) {}

  // This makes it a Cpuid. A leaf that is absent reads as zeros.
  CpuidResult operator()(std::uint32_t number) const;

  // A leaf that is absent stays so.
  [[nodiscard]] CpuidTable changed(std::uint32_t number,
                                   const std::function<void(CpuidResult&)>& edit) const;
  [[nodiscard]] CpuidTable with(const PmuShape& shape) const;
  [[nodiscard]] const std::vector<kvm_cpuid_entry2>& entries() const { return entries_; }

 private:
  std::vector<kvm_cpuid_entry2> entries_;
};

// Here and in the rest of this folder, an ioctl that fails throws std::system_error, unless its
// errno or its refusal is the result.
class System {
 public:
  System();

  [[nodiscard]] int capability(int number) const;
  [[nodiscard]] const CpuidTable& cpuid() const { return cpuid_; }
  // Those that a VMM must save and restore.
  [[nodiscard]] const std::vector<Msr>& listed_msrs() const { return listed_msrs_; }
  // The most that a guest's IA32_PERF_CAPABILITIES may hold.
  [[nodiscard]] std::uint64_t perf_capabilities() const;

  [[nodiscard]] const UniqueFd& fd() const { return fd_; }

 private:
  UniqueFd fd_;
  CpuidTable cpuid_;
  std::vector<Msr> listed_msrs_;
};

}  // namespace vpmu::kvm
