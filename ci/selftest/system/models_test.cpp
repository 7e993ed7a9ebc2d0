// The control: with no KVM in the way, every test that can run must pass.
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

// KVM hides the fourth fixed counter, so only here does a guest have one.
TEST(Models, WithFourFixedCounters) {
  expect_to_pass("model-intel", {"--lab-cpu", "ice-lake-sp", "--area", "msr"});
}

TEST(Models, WithoutGlobalRegisters) {
  expect_to_pass("model-amd", {"--lab-cpu", "rome", "--area", "msr"});
}

TEST(Models, WithNoise) {
  for (const char* target : {"model-amd", "model-intel"}) {
    expect_to_pass(target, {"--noise", "1", "--area", "msr", "--area", "lifecycle"});
  }
}

}  // namespace
}  // namespace vpmu
