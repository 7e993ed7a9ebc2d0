// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/vcpu_fd.hpp"

#include <algorithm>

#include "harness/host/kvm/ioctl.hpp"

namespace vpmu::kvm {

VcpuFd::VcpuFd(const VmFd& vm, unsigned index)
    : fd_(checked(ioctl(vm.fd().get(), KVM_CREATE_VCPU, index), "KVM_CREATE_VCPU")) {}

int VcpuFd::set_cpuid(const CpuidTable& cpuid) const {
  CpuidList list{.count = static_cast<std::uint32_t>(cpuid.entries().size())};
  std::ranges::copy(cpuid.entries(), list.entries.begin());
  return list.pass_to(fd_, KVM_SET_CPUID2) == 0 ? 0 : errno;
}

std::optional<std::uint64_t> VcpuFd::read(Msr msr) const {
  OneMsr list;
  list.entries[0].index = number_of(msr);
  if (checked(list.pass_to(fd_, KVM_GET_MSRS), "KVM_GET_MSRS") != 1) return std::nullopt;
  return list.entries[0].data;
}

bool VcpuFd::write(Msr msr, std::uint64_t value) const {
  OneMsr list;
  list.entries[0] = {.index = number_of(msr), .reserved = 0, .data = value};
  return checked(list.pass_to(fd_, KVM_SET_MSRS), "KVM_SET_MSRS") == 1;
}

}  // namespace vpmu::kvm
