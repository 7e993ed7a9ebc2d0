// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/testing/support.hpp"
#include "harness/host/facts/facts.hpp"
#include "harness/host/facts/qemu.hpp"

namespace vpmu::host {
namespace {

TEST(GuestPmu, EachObstacleIsNamed) {
  const auto why = [](Facts facts) {
    facts.cpu.vendor = Vendor::intel;
    return why_guests_get_no_pmu(facts).value_or("");
  };
  EXPECT_EQ(why({.kernel_drives_pmu = true}), "");
  EXPECT_THAT(why({}), HasSubstr("found no PMU"));
  EXPECT_THAT(why({.cpu = {.hypervisor = "KVMKVMKVM"}}), HasSubstr("its hypervisor"));
  EXPECT_THAT(why({.cpu = {.hybrid = true}}), HasSubstr("hybrid"));
  EXPECT_THAT(why({.kvm_parameters = {{"enable_pmu", "N"}}, .kernel_drives_pmu = true}),
              HasSubstr("enable_pmu=N"));
}

TEST(KvmModule, IsNotGuessedForAnUnknownVendor) {
  EXPECT_EQ(kvm_module_for({.vendor = Vendor::amd}), "kvm_amd");
  EXPECT_EQ(kvm_module_for({.vendor = Vendor::intel}), "kvm_intel");
  EXPECT_EQ(kvm_module_for({.vendor = Vendor::unknown}), "kvm_amd or kvm_intel");
}

TEST(Qemu, AnotherProgramIsRefused) {
  EXPECT_THAT(refusal_of([] { Qemu::inspect("true"); }), HasSubstr("is not a working QEMU"));
  EXPECT_THAT(refusal_of([] { Qemu::inspect("/no/such"); }), HasSubstr("missing"));
}

}  // namespace
}  // namespace vpmu::host
