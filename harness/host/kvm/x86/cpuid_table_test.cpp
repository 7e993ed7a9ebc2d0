// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/kvm/x86/cpuid_table.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::kvm {
namespace {

kvm_cpuid_entry2 entry_with_eax(std::uint32_t eax, std::uint32_t number,
                                std::optional<std::uint32_t> subleaf = std::nullopt) {
  kvm_cpuid_entry2 entry{};
  entry.function = number;
  entry.index = subleaf.value_or(0);
  if (subleaf) entry.flags = KVM_CPUID_FLAG_SIGNIFCANT_INDEX;
  entry.eax = eax;
  return entry;
}

CpuidTable table_with_subleaves() {
  return CpuidTable({entry_with_eax(10, leaf::intel_pmu),
                     entry_with_eax(20, leaf::intel_pmu_extension, 0),
                     entry_with_eax(21, leaf::intel_pmu_extension, 1)});
}

TEST(CpuidTables, HeedASubleafOnlyWhereItsIndexIsSignificant) {
  const CpuidTable table = table_with_subleaves();
  EXPECT_EQ(table(leaf::intel_pmu, 5).eax, 10);
  EXPECT_EQ(table(leaf::intel_pmu_extension).eax, 20);
  EXPECT_EQ(table(leaf::intel_pmu_extension, 1).eax, 21);
  EXPECT_EQ(table(leaf::intel_pmu_extension, 2).eax, 0);
}

TEST(CpuidTables, ChangeOneSubleafAndAddNone) {
  const auto mark = [](CpuidResult& words) { words.eax = 99; };
  const CpuidTable table = table_with_subleaves()
                               .changed(leaf::intel_pmu_extension, mark, 1)
                               .changed(leaf::intel_pmu_extension, mark, 2);
  EXPECT_EQ(table(leaf::intel_pmu_extension, 0).eax, 20);
  EXPECT_EQ(table(leaf::intel_pmu_extension, 1).eax, 99);
  EXPECT_EQ(table.entries().size(), 3);
}

}  // namespace
}  // namespace vpmu::kvm
