// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/descriptors.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "harness/base/errors.hpp"

namespace vpmu::kvm {
namespace {

// Any signal can interrupt KVM_CREATE_VM, so the call is retried.
int create_vm(const SystemDescriptor& system) {
  return checked(static_cast<int>(TEMP_FAILURE_RETRY(ioctl(system.fd().get(), KVM_CREATE_VM, 0))),
                 "KVM_CREATE_VM");
}

}  // namespace

SystemDescriptor::SystemDescriptor()
    : fd_(checked(open("/dev/kvm", O_RDWR | O_CLOEXEC), "/dev/kvm")) {}

int SystemDescriptor::capability(int number) const {
  return checked(ioctl(fd_.get(), KVM_CHECK_EXTENSION, number), "KVM_CHECK_EXTENSION");
}

VmDescriptor::VmDescriptor(const SystemDescriptor& system) : fd_(create_vm(system)) {}

void VmDescriptor::send_msi(std::uint32_t address, std::uint32_t data) const {
  kvm_msi message{};
  message.address_lo = address;
  message.data = data;
  checked(ioctl(fd_.get(), KVM_SIGNAL_MSI, &message), "KVM_SIGNAL_MSI");
}

int VmDescriptor::enable(std::uint32_t capability, std::uint64_t argument) const {
  kvm_enable_cap request{};
  request.cap = capability;
  request.args[0] = argument;
  return ioctl(fd_.get(), KVM_ENABLE_CAP, &request) == 0 ? 0 : errno;
}

void VmDescriptor::set_memory(std::uint64_t guest_address, std::span<std::uint8_t> memory) const {
  kvm_userspace_memory_region region{};
  region.guest_phys_addr = guest_address;
  region.memory_size = memory.size();
  region.userspace_addr = reinterpret_cast<std::uint64_t>(memory.data());
  checked(ioctl(fd_.get(), KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
}

VcpuDescriptor::VcpuDescriptor(const VmDescriptor& vm, unsigned index)
    : fd_(checked(ioctl(vm.fd().get(), KVM_CREATE_VCPU, index), "KVM_CREATE_VCPU")) {}

void VcpuDescriptor::read_state(unsigned long request, void* state) const {
  checked(ioctl(fd_.get(), request, state), "reading a vCPU's state");
}

void VcpuDescriptor::write_state(unsigned long request, const void* state) const {
  checked(ioctl(fd_.get(), request, state), "writing a vCPU's state");
}

}  // namespace vpmu::kvm
