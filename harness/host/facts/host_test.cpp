// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/testing/support.hpp"
#include "harness/host/facts/facts.hpp"
#include "harness/host/facts/qemu.hpp"

namespace vpmu::host {
namespace {

TEST(KernelVersion, TakesDebiansStableLevel) {
  EXPECT_EQ(to_text(kernel_version("6.1.0-47-cloud-amd64", "#1 SMP Debian 6.1.170-3 (2026)")),
            "6.1.170");
  EXPECT_EQ(to_text(kernel_version("6.18.0-rc3+", "#7 SMP PREEMPT")), "6.18.0");
}

TEST(GuestPmu, EachObstacleIsNamed) {
  const auto why = [](const Facts& facts) { return why_guests_get_no_pmu(facts).value_or(""); };
  EXPECT_EQ(why({.kernel_drives_pmu = true}), "");
  EXPECT_THAT(why({}), HasSubstr("found no PMU"));
  EXPECT_THAT(why({.cpu = {.hypervisor = "KVMKVMKVM"}}), HasSubstr("its hypervisor"));
  EXPECT_THAT(why({.cpu = {.hybrid = true}}), HasSubstr("hybrid"));
  EXPECT_THAT(why({.kvm_parameters = {{"enable_pmu", "N"}}, .kernel_drives_pmu = true}),
              HasSubstr("enable_pmu=N"));
}

TEST(Qemu, AnotherProgramIsRefused) {
  EXPECT_THAT(refusal_of([] { Qemu::inspect("true"); }), HasSubstr("is not a working QEMU"));
  EXPECT_THAT(refusal_of([] { Qemu::inspect("/no/such"); }), HasSubstr("missing"));
}

}  // namespace
}  // namespace vpmu::host
