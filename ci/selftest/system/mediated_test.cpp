// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check that the lab turns the mediated PMU on, and that the program detects it. The
// suites test the mediated PMU's own behaviour.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

TEST(Mediated, ARunFailsIfKvmDidNotTurnItOn) {
  const Finished run(suites_on("lab-amd") + Words{"--mediated", "--filter", "Counting.Branches",
                                                  "--append", "kvm_amd.enable_mediated_pmu=0"});
  EXPECT_THAT(run, Exited(2));
  EXPECT_THAT(run.output, HasSubstr("KVM has the mediated PMU off"));
}

TEST(Mediated, ACommandFailsThenToo) {
  const Outcome run =
      invoke(lab_exec({"--mediated", "--append", "kvm_amd.enable_mediated_pmu=0", "true"}));
  EXPECT_THAT(run, Exited(2));
  EXPECT_THAT(run.output, HasSubstr("KVM has the mediated PMU off"));
}

TEST(Mediated, TheListOfRequiredTestsNamesOnlyTests) {
  EXPECT_THAT(Finished(suites_on("lab-amd") + Words{"--dry-run", "--mediated", "--require",
                                                    source_file("ci/required/mediated-host.txt")}),
              Exited(0));
}

TEST(Mediated, NeedsACpuThatCanHaveIt) {
  const Finished rome(vpmucheck({"run", "--mediated", "--lab-cpu", "rome"}));
  EXPECT_THAT(rome, Exited(2));
  EXPECT_THAT(rome.output, HasSubstr("needs Intel's PMU version 4 or AMD's PerfMonV2"));
  EXPECT_THAT(Finished(vpmucheck({"run", "--dry-run", "--mediated", "--noise", "1"})).output,
              AllOf(HasSubstr("lab-amd"), HasSubstr("mediated PMU"), HasSubstr("lab-intel")));
}

TEST(Mediated, IsDetectedAndTheWatchdogIsNamed) {
  const Outcome run = invoke(lab_exec({"--mediated", "--file", "/usr/bin/perf",
                                       source_file("ci/selftest/system/scripts/mediated-host")}));
  EXPECT_THAT(run.output,
              testing::ContainsRegex("== watchdog.*problem: the NMI watchdog.*doctor: 1\n"
                                     ".*run: 2\n.*== cured.*doctor: 0\n"
                                     ".*with the mediated PMU.*run: 0\n"
                                     "== profiled.*problem: a perf event.*stop perf"));
  EXPECT_THAT(run.output, HasSubstr("the NMI watchdog's is one: sysctl kernel.nmi_watchdog=0"));
}

}  // namespace
}  // namespace vpmu
