// SPDX-License-Identifier: GPL-2.0-or-later
// The ioctls of one VM.
#pragma once

#include <array>
#include <span>

#include "harness/arch/x86/pmu/event_filter.hpp"
#include "harness/host/kvm/system.hpp"

namespace vpmu::kvm {

// KVM_SET_PMU_EVENT_FILTER's argument. The entries follow it in memory.
struct FilterHeader {
  FilterAction action;
  std::uint32_t entries;
  std::uint32_t fixed_counters = 0;
  std::uint32_t flags = 0;
  std::array<std::uint32_t, 4> padding{};
};

class VmFd {
 public:
  // Its local APICs are the kernel's. Where the PMU is mediated, a vCPU without one gets no PMU.
  explicit VmFd(const System& system);

  // At guest address 0.
  void map(std::span<std::uint8_t> memory) const;
  void send_msi(std::uint32_t address, std::uint32_t data) const;

  // These return 0 or errno.
  [[nodiscard]] int set_pmu_capability(std::uint64_t bits) const;
  [[nodiscard]] int set_event_filter(const EventFilter& filter) const;
  [[nodiscard]] int set_event_filter_at(const void* header) const;

  [[nodiscard]] const UniqueFd& fd() const { return fd_; }

 private:
  [[nodiscard]] int enable(std::uint32_t capability, std::uint64_t argument) const;

  UniqueFd fd_;
};

}  // namespace vpmu::kvm
