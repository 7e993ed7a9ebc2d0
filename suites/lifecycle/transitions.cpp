// SPDX-License-Identifier: GPL-2.0-or-later
// What the PMU holds must come through each event in a VM's life.
//
// Each topic sets the PMU up, goes through its transition once, and looks again. Its tests
// judge one part each, so that a known loss of one part hides no loss of another.

#include "harness/host/facts/contention.hpp"
#include "suites/lifecycle/lifecycle.hpp"

namespace vpmu {
namespace {

// The first counter is running, the second is armed, and the third has overflowed and stopped.
class Transition : public LifecycleSuite {
 public:
  // This is the weight of the tests that values, controls and counts come through.
  static constexpr Weight weight_of_essentials = Weight::ordinary;

 protected:
  using RegisterValues = std::map<Msr, Reading>;
  struct BeforeAndAfter {
    RegisterValues before;
    RegisterValues after;
    Observations going_on;
  };

  virtual void go_through() = 0;

  void check_prerequisites() override {
    require(pmu().general_counters() >= 3, "needs 3 general counters");
  }
  unsigned vcpu() { return guest().vcpus() - 1; }
  // PEBS goes on a stopped counter. No manual says what it does to a counter that has overflowed.
  static constexpr Counter pebs_counter = general(3);
  bool has_pebs() { return offers_pebs() && pmu().has(pebs_counter); }

  const BeforeAndAfter& readings() {
    constexpr std::uint64_t just_before = 128;
    return once_for_topic([this] {
      run(set_up(), vcpu());
      RegisterValues before = read_registers();
      go_through();
      RegisterValues after = read_registers();
      if (has_pebs()) run(program().write(intel::pebs_enable, 0), vcpu());
      return BeforeAndAfter{before, after,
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
    Program steps = marking_every_register(general(2), Marks::above_zero);
    // These two count only ring 3, so that they stand still while the agent waits.
    steps.enable(first, {.event = Event::instructions, .rings = Rings::user})
        .set_before_overflow(second, period)
        .enable(second, sampling(Event::branches, Rings::user))
        .user_loop(period / 2);
    // PEBS is on only while nothing counts, since some kernels let it stop the other counters.
    if (has_pebs()) steps.then(marking_pebs_registers(pebs_counter, vcpu()));
    return steps;
  }

  RegisterValues read_registers() {
    Program reads = program();
    for (const Counter counter : pmu().counters())
      reads.read(counter).read(pmu().control_register(counter));
    if (pmu().has_global_control()) reads.read(pmu().global_control()).read_status();
    if (has_pebs()) reads.read(intel::ds_area).read(intel::pebs_enable);
    const auto seen = run(reads, vcpu());
    RegisterValues values;
    for (std::size_t index = 0; index < seen.size(); ++index)
      values.emplace(seen[index].step.msr(), seen[index]);
    return values;
  }
};

// Returns the features of a test about one `part` of the PMU. If the transition is a feature
// itself, as live migration is, it stays the main one. Otherwise `part` replaces counting.
constexpr Features about(Features of_transition, Feature part) {
  Features all{of_transition.main() == Feature::counting ? part : of_transition.main()};
  for (const Feature feature : of_transition) {
    if (feature != Feature::counting) all.add(feature);
  }
  all.add(part);
  return all;
}

#define TRANSITION_TESTS(Topic, authority, transition)                                           \
  PMU_TEST(Topic, KeepsValues, authority, "every counter keeps its value across " transition,    \
           .weight = weight_of_essentials) {                                                     \
    for (const Counter counter : pmu().counters()) expect_kept(pmu().value_register(counter));   \
  }                                                                                              \
  PMU_TEST(Topic, KeepsControls, authority,                                                      \
           "every selector and the fixed control keep their values across " transition,          \
           .weight = weight_of_essentials) {                                                     \
    for (const Counter counter : pmu().counters()) expect_kept(pmu().control_register(counter)); \
  }                                                                                              \
  PMU_TEST(Topic, KeepsGlobalControl, authority,                                                 \
           "global control keeps its value across " transition) {                                \
    require_global_control();                                                                    \
    expect_kept(pmu().global_control());                                                         \
  }                                                                                              \
  PMU_TEST(Topic, KeepsAFlaggedOverflow, authority,                                              \
           "global status keeps its value across " transition,                                   \
           .features = about(features, Feature::sampling)) {                                     \
    require_global_control();                                                                    \
    expect_kept(pmu().global_status());                                                          \
  }                                                                                              \
  PMU_TEST(Topic, KeepsPebsSettings, authority,                                                  \
           "the PEBS registers keep their values across " transition,                            \
           .features = about(features, Feature::precise_sampling)) {                             \
    require(has_pebs(), "needs PEBS");                                                           \
    expect_kept(intel::ds_area);                                                                 \
    expect_kept(intel::pebs_enable);                                                             \
  }                                                                                              \
  PMU_TEST(Topic, CountsOn, authority, "a running counter goes on exactly across " transition,   \
           .features = about(features, Feature::counting), .weight = weight_of_essentials) {     \
    EXPECT_THAT(readings().going_on.last(), CountedExactly());                                   \
  }                                                                                              \
  PMU_TEST(Topic, OverflowsInTime, authority,                                                    \
           "an armed counter keeps its distance to the PMI across " transition,                  \
           .features = about(features, Feature::sampling)) {                                     \
    expect_pmi_in_time();                                                                        \
  }

// KVM gives up the host events of counters that have been idle for two time slices.
struct Halt : Transition {
  static constexpr Features features{Feature::counting};

  void go_through() override { run(program().halt(10'000).halt(10'000).halt(10'000)); }
};
TRANSITION_TESTS(Halt, authority::transparency, "a halt")

// Another thread uses all the hardware counters of the vCPU's CPU, and then of the next one, to
// which the vCPU moves. The mediated PMU keeps a guest's state in those very registers.
struct HostTakesOver : Transition {
  static constexpr Features features{Feature::counting, Feature::isolation};

  void go_through() override {
    const host::Facts& facts = require_kvm();
    const std::vector<unsigned> cpus = host::usable_cpus();
    require(cpus.size() >= 2, "needs 2 host CPUs");
    for (const unsigned cpu : {cpus.front(), cpus.back()}) {
      guest().vm().pin(vcpu(), cpu);
      run(program().halt(10'000), vcpu());
      std::optional<std::uint64_t> counted;
      run_on_host_cpu(cpu, [&] {
        std::vector<UniqueFd> others(facts.pmu.general_counters() - 1);
        for (UniqueFd& event : others) {
          event = host::take_general_counter(std::nullopt, host::Priority::shared);
        }
        counted = host::count_own_branches();
      });
      require_setup(counted.has_value(), "needs kernel.perf_event_paranoid=2 or lower");
      if (*counted == 0) throw UnexpectedFault("observed 0 branches on the host, expected some");
    }
  }
};
TRANSITION_TESTS(HostTakesOver, authority::transparency,
                 "the host's use of the same hardware counters")

struct Pause : Transition {
  static constexpr Features features{Feature::counting};

  void go_through() override {
    guest().vm().pause();
    guest().vm().resume();
  }
};
TRANSITION_TESTS(Pause, authority::transparency, "a pause of the VM")

// QEMU long saved no AMD PMU register, and its first attempt put them in the wrong slots.
struct SaveAndRestore : Transition {
  static constexpr Features features{Feature::save_and_restore};
  static constexpr Weight weight_of_essentials = Weight::basic;

  void go_through() override { guest().vm().save_and_restore(); }
};
TRANSITION_TESTS(SaveAndRestore, authority::transparency, "a save and restore of the VM")

struct Migration : Transition {
  static constexpr Features features{Feature::live_migration};
  static constexpr Weight weight_of_essentials = Weight::basic;
  static inline const Machine machine{.migratable = true};
  void go_through() override { guest().vm().migrate(); }
};
TRANSITION_TESTS(Migration, authority::transparency, "a live migration")

struct Init : Transition {
  static constexpr Features features{Feature::reset};
  static inline const Machine machine{.vcpus = 2};
  void go_through() override { guest().restart_vcpu(vcpu()); }
};
TRANSITION_TESTS(Init, authority::reset, "an INIT of the vCPU")

}  // namespace
}  // namespace vpmu
