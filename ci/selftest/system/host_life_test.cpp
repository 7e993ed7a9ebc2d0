// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check that a lab host's kernel is judged from its boot to its shutdown, whichever
// tests were selected.
#include "ci/selftest/system/driver.hpp"
#include "ci/selftest/system/stand_in_kernel.hpp"
#include "harness/results/host_results.hpp"

namespace vpmu {
namespace {

TEST(HostLife, AWarningWhileKvmLoadsFailsTheRunInEveryFormat) {
  const Words words = suites_on("lab-amd") +
                      Words{"--filter", "Counting.Branches", "--vmm", "direct", "--jobs", "1"};
  const Finished clean(words + Words{"--filter", "Host"});
  EXPECT_THAT(clean, Exited(0));
  EXPECT_THAT(clean.test(boot_log_test), Ended(Status::pass, ""));
  EXPECT_THAT(clean.test(shutdown_test), Ended(Status::pass, ""));

  const Finished warned(words +
                        Words{"--module", file_holding(kvm_amd_that_warns(), "kvm-amd.ko")});
  EXPECT_THAT(warned, Exited(1));
  EXPECT_THAT(warned.test("Counting.Branches"), Ended(Status::pass, ""));
  EXPECT_THAT(warned.test(boot_log_test), Ended(Status::fail, "kernel warned: WARNING: CPU: 0"));
  for (const auto& [format, failure] : {std::pair{"junit", "failures=\"1\""},
                                        {"ktap", "not ok 2 Host.BootLogIsClean"},
                                        {"kcidb", "\"FAIL\""},
                                        {"markdown", boot_log_test},
                                        {"html", "WARNING: CPU: 0"}}) {
    EXPECT_THAT(output_of({vpmucheck({"report", warned.out, "--format", format})}),
                HasSubstr(failure));
  }
  EXPECT_THAT(invoke(vpmucheck({"diff", clean.out, warned.out})).output,
              HasSubstr("Host.BootLogIsClean [host-passthrough]: pass -> fail"));
}

TEST(HostLife, AKnownIssueExcusesAWarningInAnExplorationToo) {
  const fs::path issues = file_holding(R"(format = 2
      [[issue]]
      tests = "Host.BootLogIsClean"
      failures = [{ message = "*svm.c:99" }]
      reason = "It is planted.")");
  const Finished run(
      vpmucheck({"explore", "--target", "lab-amd", "--duration", "1ms", "--module",
                 file_holding(kvm_amd_that_warns(), "kvm-amd.ko"), "--known-issues", issues}));
  EXPECT_THAT(run, Exited(0));
  EXPECT_THAT(run.output, HasSubstr("Host.BootLogIsClean has a known failure"));
}

TEST(HostLife, AWarningInTheSecondTryAndAPanicAfterTheLastTestAreFailures) {
  const fs::path issues = file_holding(R"(format = 2
      [[issue]]
      tests = "HarmsItsHostLater.InTheSecondTry"
      failures = [{ observed = "1" }]
      reason = "It describes the first try.")");
  const Finished run(misbehaving_on("lab-amd", "HarmsItsHostLater") +
                     Words{"--known-issues", issues, "--filter", "Host", "--jobs", "1"});
  EXPECT_THAT(run, Exited(1));
  const TestResult tried_twice = run.test("HarmsItsHostLater.InTheSecondTry");
  EXPECT_THAT(tried_twice, Ended(Status::fail, "WARNING: in the second try"));
  EXPECT_EQ(tried_twice.blame(), "Without QEMU it fails in another way.");
  EXPECT_THAT(run.test("HarmsItsHostLater.AfterTheLastTest"), Ended(Status::pass, ""));
  EXPECT_THAT(run.test(shutdown_test), Ended(Status::fail, "the lab host died: panic"));
  EXPECT_THAT(run.output, Not(testing::ContainsRegex("pass +Host.ShutsDownCleanly")));
}

TEST(HostLife, AFlakyIssueExcusesAFailureOnlyOnceItsRateIsMeasured) {
  const fs::path issues = file_holding(R"(format = 2
      [[issue]]
      tests = "FailsAtARate"
      flaky = 0.05
      failures = [{ observed = "0" }]
      reason = "It is rare.")");
  const Finished run(misbehaving_on("lab-amd", "FailsAtARate") +
                     Words{"--known-issues", issues, "--vmm", "direct"});
  EXPECT_THAT(run, Exited(1));
  EXPECT_THAT(run.output,
              AllOf(testing::ContainsRegex("known-fail +FailsAtARate.Seldom: failed 1 of 20 runs"),
                    testing::ContainsRegex("\nfail +FailsAtARate.Often: failed 10 of 20 runs")));
}

}  // namespace
}  // namespace vpmu
