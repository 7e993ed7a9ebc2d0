// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/trial.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::bisect {
namespace {

TEST(StoredTrials, AreOfOneBuildOfEachProgram) {
  BisectRequest bisection;
  EXPECT_EQ(key_of_builds(bisection) + key_of_kernel("6.12.43"), "");
  bisection.request.lab.qemu = file_holding("one build");
  const std::string before = key_of_builds(bisection);
  write_file(*bisection.request.lab.qemu, "another build");
  EXPECT_NE(key_of_builds(bisection), before);
}

}  // namespace
}  // namespace vpmu::bisect
