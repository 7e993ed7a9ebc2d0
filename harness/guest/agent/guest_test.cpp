// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/agent/guest.hpp"

#include "harness/arch/x86/testing/real_cpus.hpp"
#include "harness/guest/testing/cpuid_backend.hpp"

namespace vpmu {
namespace {

TEST(GuestDiscovery, ReadsEveryLeafAndSubleafThatDescribesARealCpu) {
  for (const auto& [name, cpuid] : real_cpus()) {
    SCOPED_TRACE(name);
    CpuidBackend backend(cpuid);
    const Guest guest(backend, {});
    EXPECT_TRUE(guest.pmu() == enumerate_pmu(cpuid));
    EXPECT_EQ(guest.cpu().brand, identify_cpu(cpuid).brand);
    EXPECT_TRUE(guest.is_untouched());
  }
}

}  // namespace
}  // namespace vpmu
