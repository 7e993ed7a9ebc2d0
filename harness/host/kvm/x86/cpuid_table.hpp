// SPDX-License-Identifier: GPL-2.0-or-later
// A CpuidTable holds CPUID leaves in the form in which KVM's ioctls give and take them.
#pragma once

#include <linux/kvm.h>

#include <functional>
#include <vector>

#include "harness/arch/x86/pmu/shape.hpp"

namespace vpmu::kvm {

class CpuidTable {
 public:
  explicit CpuidTable(std::vector<kvm_cpuid_entry2> entries) : entries_(std::move(entries)) {}

  // This operator makes the table a Cpuid. An absent leaf or subleaf reads as zeros.
  CpuidResult operator()(std::uint32_t number, std::uint32_t subleaf = 0) const;

  // Returns a copy in which `edit` has changed one subleaf. An absent subleaf stays absent.
  [[nodiscard]] CpuidTable changed(std::uint32_t number,
                                   const std::function<void(CpuidResult&)>& edit,
                                   std::uint32_t subleaf = 0) const;
  [[nodiscard]] CpuidTable with(const PmuShape& shape) const;
  [[nodiscard]] const std::vector<kvm_cpuid_entry2>& entries() const { return entries_; }

 private:
  std::vector<kvm_cpuid_entry2> entries_;
};

}  // namespace vpmu::kvm
