// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check the verb `exits` and the target `self`. One also checks that the suites catch a
// perf whose modifier `:u` hides guests.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

TEST(Tools, APerfThatHidesGuestUserModeFails) {
  const fs::path stand_in = source_file("ci/selftest/system/scripts/perf-hiding-guests");
  const Outcome run =
      invoke(lab_exec({"--file", stand_in, "--file", "/usr/bin/perf", "vpmucheck", "run",
                       "--target", "kvm", "--perf", stand_in, "--filter", "Recording.Kvm*",
                       "--filter", "KvmModifiers.User", "--filter", "KvmModifiers.Kernel"}));
  EXPECT_THAT(run, Exited(1));
  EXPECT_THAT(run.output, HasSubstr("1 pass, 2 fail\n"));
}

TEST(Tools, AnotherVmIsNoticedAndItsExitsAreCounted) {
  const fs::path script = source_file("ci/selftest/system/scripts/exits-beside-a-vm");
  EXPECT_THAT(invoke(lab_exec({script})).output,
              AllOf(HasSubstr("refused while another VM runs: a,b"),
                    HasSubstr("no running VM has the name nobody"), HasSubstr("), vCPU 0\n"),
                    HasSubstr(" 0 lost (emulated)"), HasSubstr(R"("name": "a,b")"),
                    HasSubstr("instances left: []")));
}

// The Intel model has PEBS, so precise events really open in this test.
TEST(Tools, TheTargetSelfTestsTheKernelThatItRunsOn) {
  const Outcome run =
      invoke(lab_exec({"--vendor", "intel", "vpmucheck", "run", "--target", "self", "--filter",
                       "*Precision", "--filter", "*.Level0PeriodPerCpu"}));
  EXPECT_THAT(run, Exited(0));
  EXPECT_THAT(run.output,
              AllOf(HasSubstr("pass            GuestPrecision.NeedsAPeriod"),
                    HasSubstr("needs --dedicated-host"), Not(HasSubstr("HostPrecision"))));
}

}  // namespace
}  // namespace vpmu
