// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/target.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu {
namespace {

TEST(Targets, KeepTheirSpellings) {
  for (const char* name : {"auto", "kvm", "lab-amd", "model-intel", "self", "lab-arm"})
    EXPECT_EQ(name_of(target_named(name)), name);
  EXPECT_EQ(target_named("model-intel").kind, TargetKind::model);
  EXPECT_EQ(target_named("model-intel").family, "intel");
}

TEST(Targets, AnUnknownNameHasNoKind) {
  for (const char* name : {"", "moon", "lab-", "kvm2"})
    EXPECT_EQ(target_named(name).kind, TargetKind::automatic) << name;
}

}  // namespace
}  // namespace vpmu
