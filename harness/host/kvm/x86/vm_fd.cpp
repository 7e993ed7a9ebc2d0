// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/x86/vm_fd.hpp"

#include "harness/base/bytes.hpp"
#include "harness/base/errors.hpp"
#include "harness/host/kvm/x86/ioctl.hpp"

namespace vpmu::kvm {

VmFd::VmFd(const System& system) : VmDescriptor(system) {
  if (const int error = enable(KVM_CAP_SPLIT_IRQCHIP, 0)) {
    throw std::system_error(error, std::generic_category(), "KVM_CAP_SPLIT_IRQCHIP");
  }
}

void VmFd::map(std::span<std::uint8_t> memory) const {
  // Without unrestricted guests, KVM needs three pages of its own to run real mode.
  constexpr unsigned long task_state_pages = 0xfffb'd000;
  checked(ioctl(fd().get(), KVM_SET_TSS_ADDR, task_state_pages), "KVM_SET_TSS_ADDR");
  set_memory(0, memory);
}

int VmFd::set_pmu_capability(std::uint64_t bits) const {
  return enable(KVM_CAP_PMU_CAPABILITY, bits);
}

int VmFd::set_event_filter(const EventFilter& filter) const {
  std::string bytes =
      bytes_of(FilterHeader{filter.action, static_cast<std::uint32_t>(filter.entries.size()),
                            filter.fixed_counters, filter.flags});
  for (const std::uint64_t entry : filter.entries) bytes += bytes_of(entry);
  return set_event_filter_at(bytes.data());
}

int VmFd::set_event_filter_at(const void* header) const {
  return list_ioctl(fd(), KVM_SET_PMU_EVENT_FILTER, sizeof(FilterHeader), header) == 0 ? 0 : errno;
}

}  // namespace vpmu::kvm
