// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/x86/system.hpp"

#include "harness/base/errors.hpp"
#include "harness/host/kvm/x86/ioctl.hpp"

namespace vpmu::kvm {
namespace {

CpuidTable supported_cpuid(const UniqueFd& kvm) {
  CpuidList list;
  checked(list.pass_to(kvm, KVM_GET_SUPPORTED_CPUID), "KVM_GET_SUPPORTED_CPUID");
  return CpuidTable({list.entries.begin(), list.entries.begin() + list.count});
}

std::vector<Msr> msr_index_list(const UniqueFd& kvm) {
  List<Msr, 1024, sizeof(std::uint32_t)> list;
  checked(list.pass_to(kvm, KVM_GET_MSR_INDEX_LIST), "KVM_GET_MSR_INDEX_LIST");
  return {list.entries.begin(), list.entries.begin() + list.count};
}

}  // namespace

System::System() : cpuid_(supported_cpuid(fd())), listed_msrs_(msr_index_list(fd())) {}

std::uint64_t System::perf_capabilities() const {
  OneMsr list;
  list.entries[0].index = number_of(intel::perf_capabilities);
  return checked(list.pass_to(fd(), KVM_GET_MSRS), "KVM_GET_MSRS") == 1 ? list.entries[0].data : 0;
}

}  // namespace vpmu::kvm
