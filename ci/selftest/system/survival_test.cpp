// SPDX-License-Identifier: GPL-2.0-or-later
// This test harms a guest or its host on purpose, in each way that the survival tests look for. The
// failure must name the harm, and the perf_event_attr that the host was sampling with.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

TEST(Survival, EachHarmIsNamed) {
  const Finished run(misbehaving_on("lab-amd", "Harmed"));
  EXPECT_THAT(run.test("Harmed.Not"), Ended(Status::pass, ""));
  EXPECT_THAT(run.test("Harmed.InTheGuestsLogAfterItsChecks"),
              Ended(Status::fail, "the guest's kernel warned: WARNING: on purpose"));
  for (const auto& [name, words] : {std::pair{"InTheBareCanary", "bare guest's memory canary"},
                                    {"InTheLinuxCanary", "Linux guest's memory canary"},
                                    {"InTheGuestsLog", "Linux guest's log"},
                                    {"InTheHostsLog", "host's log"},
                                    {"ByAStrayNmi", "NMIs in the bare guest"},
                                    {"ByAPanicOfLinux", "panic: Kernel panic"},
                                    {"ByAStrayException", "panic: "},
                                    {"ByAReset", "triple fault"},
                                    {"WithItsQemu", "dead QEMU"},
                                    {"ByAHang", "hang: "}}) {
    const TestResult test = run.test(std::string("Harmed.") + name);
    EXPECT_THAT(test, Ended(Status::fail, words));
    EXPECT_THAT(test, Ended(Status::fail, "the host sampled cycles precise_ip=0 sample_period="));
  }
}

}  // namespace
}  // namespace vpmu
