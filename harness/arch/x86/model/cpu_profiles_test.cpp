// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/model/cpu_profiles.hpp"

#include "harness/arch/x86/model/config.hpp"
#include "harness/arch/x86/testing/real_cpus.hpp"

namespace vpmu::model {
namespace {

TEST(CpuProfiles, OfRealCpusPromiseNothingThatThoseLack) {
  const auto dumps = real_cpus();
  for (const CpuProfile& cpu : cpu_profiles()) {
    if (cpu.name.starts_with("synthetic")) continue;
    SCOPED_TRACE(cpu.name);
    const std::string dumped(cpu.name.substr(0, cpu.name.find("-stepping-")));
    const Cpuid& real = dumps.at(dumped);
    const CpuIdentity identity = identify_cpu(real);
    EXPECT_THAT((std::array{cpu.family, cpu.model}), ElementsAre(identity.family, identity.model));
    EXPECT_EQ(cpu.stepping == identity.stepping, cpu.name == dumped);
    Capabilities pmu = enumerate_pmu(real);
    pmu.perf_capabilities = cpu.pmu.perf_capabilities;
    // The model leaves these out.
    pmu.architectural_lbr = pmu.amd_lbr = pmu.amd_freeze_on_pmi = false;
    EXPECT_EQ(cpu.pmu, pmu);
    EXPECT_EQ(amend_cpuid(cpu, leaf::intel_pmu, {}), real(leaf::intel_pmu));
    for (const std::uint32_t number :
         {leaf::features, leaf::more_features, leaf::extended_features, leaf::ibs, leaf::amd_pmu}) {
      const CpuidResult ours = amend_cpuid(cpu, number, {});
      const CpuidResult its = real(number);
      EXPECT_EQ((ours.eax & ~its.eax) | (ours.ebx & ~its.ebx) | (ours.ecx & ~its.ecx) |
                    (ours.edx & ~its.edx),
                0)
          << number;
    }
  }
}

TEST(CpuProfiles, ShowTheirPmuInCpuid) {
  for (const CpuProfile& cpu : cpu_profiles()) {
    SCOPED_TRACE(cpu.name);
    Capabilities enumerated = enumerate_pmu([&](std::uint32_t number) {
      const bool amd = cpu.pmu.vendor == Vendor::amd;
      if (number == leaf::extended_limit) return CpuidResult{.eax = leaf::amd_pmu};
      if (number != leaf::vendor) return amend_cpuid(cpu, number, {});
      return amd ? CpuidResult{0xd, 0x68747541, 0x444d4163, 0x69746e65}
                 : CpuidResult{0xd, 0x756e6547, 0x6c65746e, 0x49656e69};
    });
    enumerated.perf_capabilities = cpu.pmu.perf_capabilities;
    EXPECT_EQ(enumerated, cpu.pmu);
  }
}

}  // namespace
}  // namespace vpmu::model
