// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/system.hpp"

#include <fcntl.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/host/kvm/ioctl.hpp"

namespace vpmu::kvm {
namespace {

auto first_subleaf_of(std::uint32_t number) {
  return [number](const kvm_cpuid_entry2& entry) {
    return entry.function == number && entry.index == 0;
  };
}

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

CpuidResult CpuidTable::operator()(std::uint32_t number) const {
  const auto entry = std::ranges::find_if(entries_, first_subleaf_of(number));
  if (entry == entries_.end()) return {};
  return {entry->eax, entry->ebx, entry->ecx, entry->edx};
}

CpuidTable CpuidTable::changed(std::uint32_t number,
                               const std::function<void(CpuidResult&)>& edit) const {
  CpuidTable table = *this;
  const auto entry = std::ranges::find_if(table.entries_, first_subleaf_of(number));
  if (entry == table.entries_.end()) return table;
  CpuidResult words = table(number);
  edit(words);
  entry->eax = words.eax;
  entry->ebx = words.ebx;
  entry->ecx = words.ecx;
  entry->edx = words.edx;
  return table;
}

CpuidTable CpuidTable::with(const PmuShape& shape) const {
  CpuidTable shaped = *this;
  for (const std::uint32_t number :
       {leaf::more_features, leaf::intel_pmu, leaf::extended_features, leaf::amd_pmu}) {
    shaped = shaped.changed(
        number, [&](CpuidResult& words) { words = shape.apply(std::cref(*this), number); });
  }
  return shaped;
}

System::System()
    : fd_(checked(open("/dev/kvm", O_RDWR | O_CLOEXEC), "/dev/kvm")),
      cpuid_(supported_cpuid(fd_)),
      listed_msrs_(msr_index_list(fd_)) {}

int System::capability(int number) const {
  return checked(ioctl(fd_.get(), KVM_CHECK_EXTENSION, number), "KVM_CHECK_EXTENSION");
}

std::uint64_t System::perf_capabilities() const {
  OneMsr list;
  list.entries[0].index = number_of(intel::perf_capabilities);
  return checked(list.pass_to(fd_, KVM_GET_MSRS), "KVM_GET_MSRS") == 1 ? list.entries[0].data : 0;
}

}  // namespace vpmu::kvm
