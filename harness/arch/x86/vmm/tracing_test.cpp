// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/native/vmm.hpp"
#include "harness/base/testing/support.hpp"

namespace vpmu::arch {
namespace {

TEST(KvmExitText, GivesTheReasonAndTheAddress) {
  constexpr std::string_view text = "vcpu 0 reason UD excp rip 0x1f info1 0x0";
  EXPECT_EQ(exit_reason_in(text), "UD excp");
  EXPECT_EQ(exit_address_in(text), 0x1f);
}

TEST(KvmExitText, GivesNothingForAFieldThatItLacks) {
  EXPECT_EQ(exit_reason_in("vcpu 0 reason rip 0x1f"), "");
  EXPECT_EQ(exit_reason_in("[FAILED TO PARSE] exit_reason=1"), "");
  EXPECT_EQ(exit_address_in("[FAILED TO PARSE] guest_rip=0x1f"), 0);
}

}  // namespace
}  // namespace vpmu::arch
