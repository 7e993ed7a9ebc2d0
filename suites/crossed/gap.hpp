// SPDX-License-Identifier: GPL-2.0-or-later
// The tests of this folder are a product: each behaviour is tested with each gap in its middle.
//
// Without a gap they belong to area `msr`. The other two gaps need the direct VMM, and so their
// tests are in `api`.
#pragma once

#include "suites/common.hpp"

namespace vpmu {

// A gap is what happens to the vCPU between two of its instructions.
enum class Gap { none, deschedule, restore };

// A fixture whose tests have a gap derives from this class too.
class WithGap {
 public:
  Gap gap_kind = Gap::none;

 protected:
  // KVM lets go of what a guest does not use after two time slices. Each restore has a new order.
  Program gap();

 private:
  std::uint64_t restores_ = 0;
};

// Adds Topic.Name, TopicDescheduled.Name and TopicRestored.Name. Only the first keeps the test's
// variants. The last has save and restore as its main feature, with `weight_when_restored`.
void add_with_each_gap(const TestInfo& test, Weight weight_when_restored);
void add_gap_test(const TestRecord& record);

}  // namespace vpmu

// GAP_TEST takes the arguments of PMU_TEST, and defines the test with each gap.
#define GAP_TEST(...) PMU_TEST_FAMILY(::vpmu::add_gap_test, __VA_ARGS__)
