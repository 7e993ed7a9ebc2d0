// SPDX-License-Identifier: GPL-2.0-or-later
// What the PMU holds must come through each event in a VM's life.
//
// Each topic sets the PMU up, goes through its transition once, and looks again. Its tests
// judge one part each, so that a known loss of one part hides no loss of another.
#include <future>

#include "harness/host/facts/contention.hpp"
#include "suites/lifecycle/lifecycle.hpp"

namespace vpmu {
namespace {

// The first counter is running, the second is armed, and the third has overflowed and stopped.
class Transition : public LifecycleSuite {
 protected:
  using Snapshot = std::map<Msr, Reading>;
  struct Readings {
    Snapshot before;
    Snapshot after;
    Observations going_on;
  };

  virtual void go_through() = 0;

  void check_prerequisites() override {
    require(pmu().general_counters >= 3, "needs 3 general counters");
  }
  unsigned vcpu() { return guest().vcpus() - 1; }
  // It goes on a stopped counter. What it does to one that has overflowed, no manual says.
  static constexpr Counter pebs_counter = general(3);
  bool has_pebs() {
    return pmu().debug_store && pmu().pebs_format() != 0 && pmu().has(pebs_counter);
  }

  const Readings& readings() {
    constexpr std::uint64_t just_before = 128;
    return once_for_topic([this] {
      run(set_up(), vcpu());
      Snapshot before = snapshot();
      go_through();
      Snapshot after = snapshot();
      if (has_pebs()) run(program().write(intel::pebs_enable, 0), vcpu());
      return Readings{before, after,
                      run(taking_pmis()
                              .user_loop(period / 4)
                              .count_pmis()
                              .user_loop(period / 4 - just_before)
                              .count_pmis()
                              .read(second)
                              .user_loop(just_before + skid())
                              .count_pmis()
                              .user_loop(period / 4)
                              .read(first)
                              .clear_pmu(),
                          vcpu())};
    });
  }

  void expect_kept(Msr msr) {
    const Reading& before = readings().before.at(msr);
    EXPECT_THAT(before.value(), IsAtLeast(1)) << name_of(msr) << " was not set up";
    EXPECT_THAT(readings().after.at(msr), Reads(before.value()));
  }

  void expect_pmi_in_time() {
    const Observations& seen = readings().going_on;
    EXPECT_THAT(seen[0], SawPmis(0));
    if (!has_wrapped(second, seen[2])) {
      EXPECT_THAT(seen[1], SawPmis(0));
    }
    EXPECT_THAT(seen[3], SawPmis(1));
  }

 private:
  Program set_up() {
    const Counter third = general(2);
    Program steps = program().then(overflow_of(third));
    for (const Counter counter : pmu().counters()) {
      if (counter != third) steps.set(counter, mark_for(counter));
      steps.enable(counter, {.event = event_for(counter),
                             .interrupt = true,
                             .counter_mask = static_cast<std::uint8_t>(counter.index),
                             .enabled = false});
    }
    if (pmu().has_global_control())
      steps.set_global_control(pmu().counter_bits() & ~third.global_bit());
    // In ring 3, so that they stand still while the agent waits.
    steps.enable(first, {.event = Event::instructions, .rings = Rings::user})
        .set_before_overflow(second, period)
        .enable(second, sampling(Event::branches, Rings::user))
        .user_loop(period / 2);
    // PEBS is on only while nothing counts, since some kernels let it stop the other counters.
    if (has_pebs()) {
      steps.write(intel::ds_area, protocol::address_of(protocol::Region::scratch, vcpu()))
          .write(intel::pebs_enable, pebs_counter.global_bit());
    }
    return steps;
  }

  Snapshot snapshot() {
    Program reads = program();
    for (const Counter counter : pmu().counters())
      reads.read(counter).read(pmu().control_register(counter));
    if (pmu().has_global_control()) reads.read(pmu().global_control()).read_status();
    if (has_pebs()) reads.read(intel::ds_area).read(intel::pebs_enable);
    const auto seen = run(reads, vcpu());
    Snapshot values;
    for (std::size_t index = 0; index < seen.size(); ++index)
      values.emplace(seen[index].step.msr(), seen[index]);
    return values;
  }
};

#define TRANSITION_TESTS(Topic, authority, transition)                                           \
  PMU_TEST(Topic, KeepsValues, authority, "every counter keeps its value across " transition) {  \
    for (const Counter counter : pmu().counters()) expect_kept(pmu().value_register(counter));   \
  }                                                                                              \
  PMU_TEST(Topic, KeepsControls, authority,                                                      \
           "every selector and the fixed control keep their values across " transition) {        \
    for (const Counter counter : pmu().counters()) expect_kept(pmu().control_register(counter)); \
  }                                                                                              \
  PMU_TEST(Topic, KeepsGlobalControl, authority,                                                 \
           "global control keeps its value across " transition) {                                \
    require_global_control();                                                                    \
    expect_kept(pmu().global_control());                                                         \
  }                                                                                              \
  PMU_TEST(Topic, KeepsAFlaggedOverflow, authority,                                              \
           "global status keeps its value across " transition) {                                 \
    require_global_control();                                                                    \
    expect_kept(pmu().global_status());                                                          \
  }                                                                                              \
  PMU_TEST(Topic, KeepsPebsSettings, authority,                                                  \
           "the PEBS registers keep their values across " transition) {                          \
    require(has_pebs(), "needs PEBS");                                                           \
    expect_kept(intel::ds_area);                                                                 \
    expect_kept(intel::pebs_enable);                                                             \
  }                                                                                              \
  PMU_TEST(Topic, CountsOn, authority, "a running counter goes on exactly across " transition) { \
    EXPECT_THAT(readings().going_on.last(), CountedExactly());                                   \
  }                                                                                              \
  PMU_TEST(Topic, OverflowsInTime, authority,                                                    \
           "an armed counter keeps its distance to the PMI across " transition) {                \
    expect_pmi_in_time();                                                                        \
  }

// KVM gives up the host events of counters that have been idle for two time slices.
struct Halt : Transition {
  void go_through() override { run(program().halt(10'000).halt(10'000).halt(10'000)); }
};
TRANSITION_TESTS(Halt, authority::transparency, "a halt")

// Another thread uses all the hardware counters of the vCPU's CPU, and then of the next one, to
// which the vCPU moves. The mediated PMU keeps a guest's state in those very registers.
struct HostTakesOver : Transition {
  void go_through() override {
    const host::Facts& facts = require_kvm();
    const std::vector<unsigned> cpus = host::usable_cpus();
    require(cpus.size() >= 2, "needs 2 host CPUs");
    for (const unsigned cpu : {cpus.front(), cpus.back()}) {
      guest().vm().pin(vcpu(), cpu);
      run(program().halt(10'000), vcpu());
      const auto counted = std::async(std::launch::async, [&] {
                             host::move_to_cpu(cpu);
                             std::vector<UniqueFd> others(facts.pmu.general_counters - 1);
                             for (UniqueFd& event : others) {
                               event = host::take_general_counter(facts.pmu.vendor, std::nullopt,
                                                                  host::Priority::shared);
                             }
                             return host::count_own_branches(facts.pmu.vendor);
                           }).get();
      require_setup(counted.has_value(), "needs kernel.perf_event_paranoid=2 or lower");
      if (*counted == 0) throw UnexpectedFault("observed 0 branches on the host, expected some");
    }
  }
};
TRANSITION_TESTS(HostTakesOver, authority::transparency,
                 "the host's use of the same hardware counters")

struct Pause : Transition {
  void go_through() override {
    guest().vm().pause();
    guest().vm().resume();
  }
};
TRANSITION_TESTS(Pause, authority::transparency, "a pause of the VM")

// QEMU long saved no AMD PMU register, and its first attempt put them in the wrong slots.
struct SaveAndRestore : Transition {
  void go_through() override { guest().vm().save_and_restore(); }
};
TRANSITION_TESTS(SaveAndRestore, authority::transparency, "a save and restore of the VM")

struct Migration : Transition {
  static constexpr Machine machine{.migratable = true};
  void go_through() override { guest().vm().migrate(); }
};
TRANSITION_TESTS(Migration, authority::transparency, "a live migration")

struct Init : Transition {
  static constexpr Machine machine{.vcpus = 2};
  void go_through() override { guest().restart_vcpu(vcpu()); }
};
TRANSITION_TESTS(Init, authority::reset, "an INIT of the vCPU")

}  // namespace
}  // namespace vpmu
