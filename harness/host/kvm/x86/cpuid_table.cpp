// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/x86/cpuid_table.hpp"

#include <algorithm>

namespace vpmu::kvm {
namespace {

// An entry whose index is not flagged as significant answers for every subleaf.
auto answers(std::uint32_t number, std::uint32_t subleaf) {
  return [=](const kvm_cpuid_entry2& entry) {
    const bool has_subleaves = (entry.flags & KVM_CPUID_FLAG_SIGNIFCANT_INDEX) != 0;
    return entry.function == number && (!has_subleaves || entry.index == subleaf);
  };
}

void store(kvm_cpuid_entry2& entry, const CpuidResult& words) {
  entry.eax = words.eax;
  entry.ebx = words.ebx;
  entry.ecx = words.ecx;
  entry.edx = words.edx;
}

}  // namespace

CpuidResult CpuidTable::operator()(std::uint32_t number, std::uint32_t subleaf) const {
  const auto entry = std::ranges::find_if(entries_, answers(number, subleaf));
  if (entry == entries_.end()) return {};
  return {entry->eax, entry->ebx, entry->ecx, entry->edx};
}

CpuidTable CpuidTable::changed(std::uint32_t number, const std::function<void(CpuidResult&)>& edit,
                               std::uint32_t subleaf) const {
  CpuidTable table = *this;
  const auto entry = std::ranges::find_if(table.entries_, answers(number, subleaf));
  if (entry == table.entries_.end()) return table;
  CpuidResult words = table(number, subleaf);
  edit(words);
  store(*entry, words);
  return table;
}

CpuidTable CpuidTable::with(const PmuShape& shape) const {
  CpuidTable shaped = *this;
  for (kvm_cpuid_entry2& entry : shaped.entries_)
    store(entry, shape.apply(std::cref(*this), entry.function, entry.index));
  return shaped;
}

}  // namespace vpmu::kvm
