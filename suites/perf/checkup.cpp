// SPDX-License-Identifier: GPL-2.0-or-later
// These tests repeat what vpmucheck-probe checks and no single event shows. A host that pins
// counters, or filters events, tells its guest nothing: perf there opens the event, and reads 0.
#include <fmt/ranges.h>

#include "harness/host/probe/answer.hpp"
#include "harness/host/probe/refusal.hpp"
#include "suites/perf/perf.hpp"

namespace vpmu {
namespace {

struct GuestCheckup : GuestPerfSuite {
  static constexpr Features features{Feature::counting};

  const perf::Checkup& checkup() {
    require_rights({.exclude_kernel = true});
    const perf::Checkup& seen = once_for_topic([this] { return subject().check_up(); });
    if (!seen.counting.finished) throw UnexpectedFault(vpmu::probe::describe(seen.counting));
    return seen;
  }
};

PMU_TEST(GuestCheckup, EveryCounterCounts, authority::perf,
         "each general counter that a Linux guest's perf hands out counts, all at once") {
  // On the target self, nothing is known of the host, and its contention is what the user suffers.
  if (pool().platform().backend) will_use_counters(pmu().general_counters());
  const perf::Checkup::CountingCheck& seen = checkup().counting;
  EXPECT_THAT(seen.counters_granted, IsAtLeast(1));
  EXPECT_THAT(seen.counters_counting, Is(seen.counters_granted)) << "counters counted";
}

PMU_TEST(GuestCheckup, EveryEventCounts, authority::perf,
         "no generic event of a Linux guest's perf opens and then stays 0, in a loop that misses "
         "caches and branches") {
  const perf::Checkup& seen = checkup();
  if (const auto& added = seen.counting.instructions_per_exit)
    measure("instructions_per_exit", *added);
  if (const auto& added = seen.counting.branches_per_exit) measure("branches_per_exit", *added);
  EXPECT_THAT(vpmu::probe::working_events(seen).size(), IsAtLeast(1));
  const auto dead = vpmu::probe::dead_events(seen);
  EXPECT_THAT(dead.size(), Is(0)) << fmt::format("events stayed 0: {}", fmt::join(dead, ", "));
}

}  // namespace
}  // namespace vpmu
