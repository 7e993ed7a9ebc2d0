// SPDX-License-Identifier: GPL-2.0-or-later
// Area `msr` once more, on a PMU with fewer counters than the host's. The mediated PMU then has to
// intercept RDPMC and the global registers, which is other code than for a guest that has all.
#include <algorithm>

#include "suites/common.hpp"

namespace vpmu {
namespace {

// Without PerfMonV2, an AMD guest gets the four legacy counters.
constexpr PmuShape shrunken{.counters = 3, .fixed_counters = 2};

// By name, as a user's own topic may need the whole PMU.
constexpr std::array topics{
    "Pebs",        "EachGeneral",    "EachFixed",    "PebsRecords",    "LbrRecords",    "Overflow",
    "PmiDelivery", "RunningCounter", "Orders",       "Emulation",      "BranchRecords", "Cycles",
    "Filters",     "FixedCounters",  "Rdpmc",        "GlobalControl",  "GlobalStatus",  "NewVcpu",
    "Enumeration", "Registers",      "AmdRegisters", "IntelRegisters", "Counting"};

// These are about the whole PMU, or need a counter that this one lacks.
constexpr std::array left_out{"Enumeration.OffersTheHosts*", "NewVcpu.GlobalControlBeforeQemu",
                              "Cycles.FixedReferenceKeepsPace"};

std::optional<TestInfo> on_a_shrunken_pmu(TestInfo test) {
  const auto names_it = [&](const char* glob) { return test.matches(glob); };
  if (std::ranges::none_of(topics, names_it) || std::ranges::any_of(left_out, names_it))
    return std::nullopt;
  test.topic.insert(0, "Shrunken");
  test.summary += ", on a shrunken PMU";
  test.area = Area::api;
  test.machine.direct = true;
  test.machine.shape = shrunken;
  return test;
}

[[maybe_unused]] const bool listed = add_variant(on_a_shrunken_pmu);

}  // namespace
}  // namespace vpmu
