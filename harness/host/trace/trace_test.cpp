// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/testing/support.hpp"
#include "harness/host/trace/exit_tally.hpp"

namespace vpmu::trace {
namespace {

using namespace std::chrono_literals;

struct ExitTallies : testing::Test {
  // Threads 10 to 19 belong to VM 1, and so on.
  ExitTally tally{[](pid_t thread) { return host::VmProcess{thread / 10, "vm"}; }};

  [[nodiscard]] ExitStats halts(pid_t vm, unsigned vcpu) const {
    return tally.report().vms.at(vm).vcpus.at(vcpu).at("hlt");
  }
};

TEST_F(ExitTallies, KeepsVmsAndVcpusApart) {
  tally.exited(10, 0, "hlt", 0ns);
  tally.exited(20, 0, "hlt", 1ns);
  tally.exited(11, 1, "hlt", 2ns);
  tally.entered(20, 5ns);
  tally.entered(11, 9ns);
  tally.entered(10, 20ns);
  EXPECT_EQ(halts(1, 0).total, 20ns);
  EXPECT_EQ(halts(2, 0).total, 4ns);
  const ExitStats both = tally.report().vms.at(1).all_vcpus().at("hlt");
  EXPECT_EQ(both.count, 2);
  EXPECT_EQ(both.shortest, 7ns);
  EXPECT_EQ(both.longest, 20ns);
}

TEST_F(ExitTallies, CountsButDoesNotTimeAnExitWithoutItsEntry) {
  tally.entered(10, 0ns);
  tally.exited(10, 0, "hlt", 1ns);
  tally.exited(10, 0, "hlt", 5ns);
  tally.entered(10, 3ns);
  tally.forget_open_exits();
  tally.entered(10, 9ns);
  EXPECT_EQ(halts(1, 0).count, 2);
  EXPECT_EQ(halts(1, 0).timed, 0);
  EXPECT_EQ(tally.report().events, 5);
}

}  // namespace
}  // namespace vpmu::trace
