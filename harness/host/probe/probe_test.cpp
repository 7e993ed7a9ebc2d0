// SPDX-License-Identifier: GPL-2.0-or-later
// These tests cover the causes that the lab cannot stage. ci/selftest/system covers the rest.
#include <csignal>

#include "harness/host/probe/output.hpp"
#include "harness/host/testing/healthy_guest.hpp"

namespace vpmu::probe {
namespace {

struct Probe : testing::Test {
  perf::Checkup seen = healthy_checkup();
  Surroundings here{
      .cpu = {.vendor = Vendor::intel},
      .pmu = {.vendor = Vendor::intel, .version = 2, .general_mask = 0xf, .fixed_mask = 0x7},
      .hypervisor = hypervisor_named("KVMKVMKVM"),
      .perf_event_paranoid = 2};

  [[nodiscard]] std::string text() const { return in_one_line(answer_as_text(seen, here)); }

  void refuse(int error, bool by_the_kernel) {
    seen = {.access = {{.finished = true}, by_the_kernel, error, error}};
  }
};

TEST_F(Probe, FindsNothingInAHealthyGuest) {
  EXPECT_TRUE(judge(seen, here).is_good());
  EXPECT_THAT(text(), Not(HasSubstr("cause")));
}

TEST_F(Probe, BlamesTheSysctlOnlyWhereItRefuses) {
  refuse(EACCES, true);
  here.security_label = "system_u:system_r:container_t:s0";
  here.selinux_enforces = true;
  EXPECT_THAT(text(), AllOf(HasSubstr("SELinux denies perf events to system_u"),
                            Not(HasSubstr("paranoid"))));
  here.perf_event_paranoid = 4;
  EXPECT_THAT(text(), HasSubstr("perf_event_paranoid is 4"));
  here.has_sys_admin = true;
  here.selinux_enforces = false;
  EXPECT_THAT(text(), HasSubstr("a security module denies"));
}

TEST_F(Probe, DoesNotBlameAFilterThatLetsTheCallThrough) {
  refuse(EACCES, true);
  here.under_seccomp = here.in_container = true;
  here.perf_event_paranoid = 3;
  EXPECT_THAT(text(),
              AllOf(HasSubstr("on the container's host, sysctl"), Not(HasSubstr("seccomp"))));
  refuse(EPERM, false);
  EXPECT_THAT(text(), AllOf(HasSubstr("--cap-add PERFMON"), Not(HasSubstr("paranoid"))));
  here.has_perfmon = true;
  EXPECT_THAT(text(), Not(HasSubstr("--cap-add")));
}

TEST_F(Probe, TellsAKernelWithoutPerfFromASandbox) {
  here.perf_event_paranoid.reset();
  refuse(ENOSYS, false);
  EXPECT_THAT(text(), HasSubstr("CONFIG_PERF_EVENTS"));
  refuse(ENODEV, false);
  EXPECT_THAT(text(), HasSubstr("sandbox"));
}

TEST_F(Probe, DoesNotCallContentionAFilterWhenOnlyFixedCountersCount) {
  for (std::size_t index = 0; index < perf::generic_events.size(); ++index) {
    if (!perf::generic_events.at(index).has_fixed_counter) seen.counting.events.at(index).count = 0;
  }
  seen.counting.counters_granted = seen.counting.counters_counting = 0;
  EXPECT_THAT(text(), HasSubstr("or the host holds every general counter"));
}

TEST_F(Probe, TakesTheWatchdogsCounterForGranted) {
  seen.counting.counters_granted = seen.counting.counters_counting = 3;
  EXPECT_THAT(text(), HasSubstr("only 3 of 4 counters free"));
  here.nmi_watchdog = true;
  EXPECT_TRUE(judge(seen, here).is_good());
}

TEST_F(Probe, BlamesNoHypervisorOnBareMetal) {
  here.hypervisor.reset();
  seen.counting.counters_counting = 2;
  seen.counting.branches_per_exit = 1;
  seen.sampling.samples = 0;
  EXPECT_THAT(text(), AllOf(HasSubstr("only 2 of the 4"), Not(HasSubstr("hypervisor")),
                            Not(HasSubstr("host"))));
}

TEST_F(Probe, AdvisesATimerOnlyIfThatSampled) {
  seen.sampling.samples = 0;
  EXPECT_THAT(text(), Not(HasSubstr("cpu-clock")));
  seen.clock_sampling.samples = 5;
  EXPECT_THAT(text(), HasSubstr("cpu-clock"));
}

TEST_F(Probe, KeepsItsOtherAnswersWhenRdpmcFaults) {
  seen.rdpmc = {{.signal = SIGSEGV}};
  const Assessment answer = judge(seen, here);
  EXPECT_EQ(answer.rdpmc.support, Support::broken);
  EXPECT_EQ(answer.sampling.support, Support::works);
  EXPECT_FALSE(answer.is_good());
}

TEST_F(Probe, GivesNoVendorsAdviceForAnUnknownVendor) {
  seen.precise_sampling.refusal = EOPNOTSUPP;
  EXPECT_THAT(text(), AllOf(HasSubstr("no PEBS"), HasSubstr("Ice Lake")));
  here.cpu.vendor = here.pmu.vendor = Vendor::unknown;
  EXPECT_THAT(text(), AllOf(HasSubstr("no precise sampling"), Not(HasSubstr("Ice Lake"))));
}

TEST(Hypervisors, AreNamedBySignature) {
  EXPECT_EQ(hypervisor_named("Microsoft Hv").name, "Hyper-V");
  EXPECT_EQ(hypervisor_named("Microsoft Hv", "KVMKVMKVM").name, "KVM");
  EXPECT_EQ(hypervisor_named("New\x1b").name, R"(the hypervisor 'New\x1b')");
  EXPECT_FALSE(identify_hypervisor([](std::uint32_t, std::uint32_t) { return CpuidResult{}; }));
}

}  // namespace
}  // namespace vpmu::probe
