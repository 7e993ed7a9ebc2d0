// SPDX-License-Identifier: GPL-2.0-or-later
// A machine reset must leave the PMU as new. KVM leaves that to QEMU.
//
// On AMD, QEMU reset nothing, so a rebooted guest blamed its firmware for busy counters and then
// got stray NMIs. QEMU's commit 4c7f05232c fixed that.
#include "suites/lifecycle/lifecycle.hpp"

namespace vpmu {
namespace {

class Reset : public LifecycleSuite {
 public:
  static constexpr Features features{Feature::reset};

 protected:
  struct AfterReset {
    Observations values;
    Observations controls;
    Observations global;
    Observations idle;
    Reading counting;
  };

  const AfterReset& readings() {
    return once_for_topic([this] {
      run(set_up());
      guest().reset();
      Program values = program();
      Program controls = program();
      Program global = program();
      for (const Counter counter : pmu().counters()) {
        values.read(counter);
        controls.read(pmu().control_register(counter));
      }
      if (pmu().has_global_control()) global.read(pmu().global_control()).read_status();
      return AfterReset{run(values), run(controls), run(global),
                        run(taking_pmis()
                                .user_loop(2 * period)
                                .count_pmis()
                                .clear_pmu()
                                .route_pmi(Delivery::nmi)
                                .then(overflow_of(first, true))
                                .count_pmis()),
                        count(first, Event::branches, loop())};
    });
  }

  static void expect_all_zero(const Observations& seen) {
    for (std::size_t index = 0; index < seen.size(); ++index) EXPECT_THAT(seen[index], Reads(0));
  }

 private:
  Program set_up() {
    Program steps = program().then(overflow_of(second));
    for (const Counter counter : pmu().counters()) {
      steps.set(counter, mark_for(counter))
          .enable(counter, {.event = event_for(counter), .interrupt = true, .enabled = false});
    }
    if (pmu().has_global_control()) steps.set_global_control(first.global_bit());
    return steps.set_before_overflow(first, period)
        .enable(first, sampling(Event::branches, Rings::user));
  }
};

PMU_TEST(Reset, ClearsValues, authority::reset, "every counter reads 0 after a machine reset",
         .weight = Weight::basic) {
  expect_all_zero(readings().values);
}

PMU_TEST(Reset, ClearsControls, authority::reset,
         "every selector and the fixed control read 0 after a machine reset",
         .weight = Weight::basic) {
  expect_all_zero(readings().controls);
}

PMU_TEST(Reset, RestoresGlobalControl, authority::reset,
         "global control enables the general counters again after a machine reset") {
  require_global_control();
  EXPECT_THAT(readings().global[0], Reads(pmu().general_bits()));
}

PMU_TEST(Reset, ClearsGlobalStatus, authority::reset,
         "no overflow is flagged after a machine reset") {
  require_global_control();
  EXPECT_THAT(readings().global[1], HasBitsClear(pmu().counter_bits()));
}

PMU_TEST(Reset, LeavesNoCounterArmed, authority::reset,
         "a counter armed before a machine reset raises no PMI after it",
         .features = {Feature::reset, Feature::sampling}) {
  const Observations& seen = readings().idle;
  EXPECT_THAT(seen[0], SawPmis(0));
  EXPECT_THAT(seen[1], SawPmis(seen[0].value() + 1));
}

PMU_TEST(Reset, LeavesAWorkingPmu, authority::reset,
         "a counter counts exactly after a machine reset",
         .features = {Feature::reset, Feature::counting}, .weight = Weight::basic) {
  EXPECT_THAT(readings().counting, CountedExactly());
}

}  // namespace
}  // namespace vpmu
