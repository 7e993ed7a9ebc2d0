// SPDX-License-Identifier: GPL-2.0-or-later
// VmFd has the ioctls of an x86 VM.
#pragma once

#include <array>
#include <span>

#include "harness/arch/x86/pmu/event_filter.hpp"
#include "harness/host/kvm/x86/system.hpp"

namespace vpmu::kvm {

// This struct is the argument of KVM_SET_PMU_EVENT_FILTER. The entries follow it in memory.
struct FilterHeader {
  FilterAction action;
  std::uint32_t entries;
  std::uint32_t fixed_counters = 0;
  std::uint32_t flags = 0;
  std::array<std::uint32_t, 4> padding{};
};

class VmFd : public VmDescriptor {
 public:
  // The VM uses the kernel's local APICs. Where the PMU is mediated, a vCPU without one gets no
  // PMU.
  explicit VmFd(const System& system);

  // Maps `memory` at guest address 0.
  void map(std::span<std::uint8_t> memory) const;

  // These functions return 0 or the errno.
  [[nodiscard]] int set_pmu_capability(std::uint64_t bits) const;
  [[nodiscard]] int set_event_filter(const EventFilter& filter) const;
  [[nodiscard]] int set_event_filter_at(const void* header) const;
};

}  // namespace vpmu::kvm
