// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/vm_fd.hpp"

#include "harness/base/bytes.hpp"
#include "harness/base/errors.hpp"
#include "harness/host/kvm/ioctl.hpp"

namespace vpmu::kvm {
namespace {

// Any signal can end this one early.
int create_vm(const System& system) {
  return checked(static_cast<int>(TEMP_FAILURE_RETRY(ioctl(system.fd().get(), KVM_CREATE_VM, 0))),
                 "KVM_CREATE_VM");
}

}  // namespace

VmFd::VmFd(const System& system) : fd_(create_vm(system)) {
  if (const int error = enable(KVM_CAP_SPLIT_IRQCHIP, 0)) {
    throw std::system_error(error, std::generic_category(), "KVM_CAP_SPLIT_IRQCHIP");
  }
}

int VmFd::enable(std::uint32_t capability, std::uint64_t argument) const {
  kvm_enable_cap request{};
  request.cap = capability;
  request.args[0] = argument;
  return ioctl(fd_.get(), KVM_ENABLE_CAP, &request) == 0 ? 0 : errno;
}

void VmFd::map(std::span<std::uint8_t> memory) const {
  // Without unrestricted guests, KVM needs three pages of its own to run real mode.
  constexpr unsigned long task_state_pages = 0xfffb'd000;
  checked(ioctl(fd_.get(), KVM_SET_TSS_ADDR, task_state_pages), "KVM_SET_TSS_ADDR");
  kvm_userspace_memory_region region{};
  region.memory_size = memory.size();
  region.userspace_addr = reinterpret_cast<std::uint64_t>(memory.data());
  checked(ioctl(fd_.get(), KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
}

void VmFd::send_msi(std::uint32_t address, std::uint32_t data) const {
  kvm_msi message{};
  message.address_lo = address;
  message.data = data;
  checked(ioctl(fd_.get(), KVM_SIGNAL_MSI, &message), "KVM_SIGNAL_MSI");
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
  return list_ioctl(fd_, KVM_SET_PMU_EVENT_FILTER, sizeof(FilterHeader), header) == 0 ? 0 : errno;
}

}  // namespace vpmu::kvm
