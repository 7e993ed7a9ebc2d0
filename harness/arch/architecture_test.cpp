// SPDX-License-Identifier: GPL-2.0-or-later
// These tests hold for every architecture.
#include "harness/arch/architecture.hpp"

#include <sys/utsname.h>

#include <set>

#include "harness/base/testing/support.hpp"

namespace vpmu::arch {
namespace {

TEST(Architectures, TheNativeOneDescribesThisMachine) {
  utsname system{};
  ASSERT_EQ(uname(&system), 0);
  EXPECT_EQ(native().names().uname, system.machine);
  EXPECT_TRUE(fs::exists(native().names().loader));
  EXPECT_EQ(native().kvm_modules().front(), "kvm");
}

TEST(Architectures, RefuseAnUnknownFamilyOrCpuByName) {
  EXPECT_THAT(refusal_of([] { pmu_family("unknown"); }), HasSubstr("no PMU family 'unknown'"));
  EXPECT_THAT(refusal_of([] { pmu_family(""); }), HasSubstr("no PMU family ''"));
  EXPECT_THAT(refusal_of([] { lab_cpu("z80"); }), HasSubstr("no lab CPU 'z80'"));
  EXPECT_THAT(refusal_of([] { architecture_of(LabCpu{.family = "zilog"}); }), HasSubstr("'zilog'"));
  PmuFamily foreign = pmu_families().front();
  foreign.name = "zilog";
  EXPECT_THAT(refusal_of([&] { architecture_of(foreign); }), HasSubstr("'zilog'"));
  for (const Architecture* architecture : architectures()) {
    EXPECT_THAT(refusal_of([&] { std::ignore = architecture->lab_host_board(foreign); }),
                HasSubstr("'zilog'"));
  }
}

TEST(Architectures, ShareNoNameOfAFamilyOrCpu) {
  std::set<std::string_view> names;
  for (const PmuFamily& family : pmu_families()) EXPECT_TRUE(names.insert(family.name).second);
  for (const LabCpu& cpu : lab_cpus()) EXPECT_TRUE(names.insert(cpu.name).second) << cpu.name;
}

TEST(Architectures, OwnTheirCpus) {
  for (const Architecture* architecture : architectures()) {
    for (const LabCpu& cpu : architecture->lab_cpus())
      EXPECT_EQ(&architecture_of(cpu), architecture) << cpu.name;
  }
}

TEST(Architectures, GiveEachFamilyARealDefaultCpu) {
  for (const PmuFamily& family : pmu_families()) {
    EXPECT_EQ(lab_cpu(family.default_cpu).family, family.name);
    EXPECT_FALSE(lab_cpu(family.default_cpu).is_synthetic);
    if (family.cpu_without_pebs_isolation.empty()) continue;
    EXPECT_EQ(lab_cpu(family.cpu_without_pebs_isolation).family, family.name);
    EXPECT_FALSE(lab_cpu(family.cpu_without_pebs_isolation).isolates_pebs);
  }
}

}  // namespace
}  // namespace vpmu::arch
