// SPDX-License-Identifier: GPL-2.0-or-later
// The bare model is the suites' control. Without KVM in between, every test that can run must pass.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

void expect_to_pass(const std::string& target, const Words& options) {
  const Finished run(suites_on(target) + options);
  EXPECT_THAT(run, Exited(0));
  const Results results = run.results();
  EXPECT_TRUE(results.host.emulated);
  EXPECT_EQ(results.count(Status::pass) + results.count(Status::skip), results.tests.size());
  EXPECT_THAT(run.test("RunningCounter.ArmingAfterManyBranches"), Ended(Status::pass, ""));
}

TEST(Models, Amd) { expect_to_pass("model-amd", {}); }
TEST(Models, Intel) { expect_to_pass("model-intel", {}); }

TEST(Models, WithoutGlobalRegisters) {
  expect_to_pass("model-amd", {"--lab-cpu", "rome", "--area", "msr"});
}

TEST(Models, WithAnOverflowThatWaitsForAnotherEvent) {
  expect_to_pass("model-intel",
                 {"--lab-cpu", "synthetic-inexact-skylake", "--noise", "1", "--area", "msr"});
}

TEST(Models, AnInexactCpuPassesOnlyWithTheUsersTolerances) {
  const Words inexact{"--lab-cpu", "synthetic-inexact-milan", "--noise", "1", "--area", "msr"};
  EXPECT_THAT(Finished(suites_on("model-amd") + inexact + Words{"--filter", "Overflow"}),
              Exited(1));

  const fs::path file = source_file("harness/results/samples/tolerances-1.toml");
  const Finished run(suites_on("model-amd") + inexact +
                     Words{"--area", "lifecycle", "--tolerances", file});
  EXPECT_THAT(run, Exited(0));
  EXPECT_EQ(run.results().host.tolerance.value().reason, "Erratum 1292 overcounts.");
  EXPECT_THAT(read_file(run.out / "report.html"), HasSubstr("Erratum 1292 overcounts."));
  EXPECT_THAT(Finished(suites_on("model-amd") +
                       Words{"--filter", "Counting.Branches", "--tolerances", file})
                  .output,
              HasSubstr("--tolerances has nothing for this CPU: 'genoa', or 'family 25 model 17'"));
}

TEST(Models, WithNoise) {
  for (const char* target : {"model-amd", "model-intel"}) {
    expect_to_pass(target, {"--noise", "1", "--area", "msr", "--area", "lifecycle"});
  }
}

}  // namespace
}  // namespace vpmu
