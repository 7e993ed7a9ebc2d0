// SPDX-License-Identifier: GPL-2.0-or-later
// What the topics share: the authorities that tests cite, and a few sizes and steps.
#pragma once

#include "harness/host/facts/vms.hpp"
#include "harness/runner/fixture/fixture.hpp"

namespace vpmu {

// Sections go by title, as their numbers change between editions. The SDM's are in volume 3B,
// under "Architectural Performance Monitoring"; the APM's in volume 2, chapter 13.
namespace authority {
inline constexpr const char* counters = "SDM Version 1; APM Performance Counter MSRs";
inline constexpr const char* global = "SDM Version 2; APM Performance Counter MSRs";
inline constexpr const char* overflow = "SDM Version 1; APM Counter Overflow";
inline constexpr const char* events = "SDM Pre-defined Events; AMD's PPR";
inline constexpr const char* rdpmc = "SDM and APM, RDPMC";
inline constexpr const char* reset = "SDM and APM, processor state after reset";
inline constexpr const char* intel = "SDM Version 2";
inline constexpr const char* full_width = "SDM Full-Width Writes";
inline constexpr const char* amd = "APM Performance Counter MSRs";
inline constexpr const char* transparency = "A guest must not notice";
inline constexpr const char* kvm = "KVM's choice";
inline constexpr const char* libvirt = "libvirt's domain XML";
inline constexpr const char* perf = "perf_event_open(2)";
inline constexpr const char* perf_driver = "Linux's x86 perf drivers";
inline constexpr const char* perf_tool = "perf's manual and history";
inline constexpr const char* tracing = "KVM's tracepoints";
}  // namespace authority

// For the tests that need only one counter.
inline constexpr Counter first = general(0);
inline constexpr Counter second = general(1);

inline constexpr std::uint64_t turns = 100'000;

// For loops that exit on every turn.
inline constexpr std::uint64_t exiting_turns = 100;

// Events until an overflow.
inline constexpr std::uint64_t period = 100'000;
// More events than any CPU adds to a count. For the wait for a PMI, use skid().
inline constexpr std::uint64_t margin = max_skid;

inline Selector sampling(Event event, Rings rings = Rings::both) {
  return {.event = event, .rings = rings, .interrupt = true};
}

// The event to test a counter with: branches, unless it has an event of its own.
inline Event event_for(Counter counter) {
  return counter.is_fixed() ? *event_of_fixed_counter(counter.index) : Event::branches;
}

// Fits any counter and a write through any alias, and differs for each counter.
inline std::uint64_t mark_for(Counter counter) {
  return 0x1234'0000 + 0x1111 * (counter.slot() + 1UL);
}

class PmuSuite : public PmuTest {
 protected:
  // For a test that could harm other VMs.
  void require_dedicated_host(const std::string& harm) {
    require_setup(settings().dedicated_host, "needs --dedicated-host, as it " + harm);
    skip_if_missing(host::require_no_other_vm);
  }

  bool host_is_mediated() {
    const auto& kvm_host = pool().platform().kvm_host;
    return kvm_host && kvm_host->is_mediated();
  }

  void require_mediated_pmu() {
    const host::Facts& facts = require_kvm();
    const auto why_not = host::why_pmu_is_not_mediated(facts);
    if (!why_not) return;
    throw Skipped{*why_not, facts.pmu.can_be_mediated() ? SkipCause::setup : SkipCause::hardware};
  }

  bool has_vmware_backdoor() {
    const auto& kvm_host = pool().platform().kvm_host;
    return kvm_host && kvm_host->kvm_has("enable_vmware_backdoor", "Y");
  }

  // Only then does the mediated PMU let RDPMC and the global registers through to the CPU.
  bool has_all_of_the_hosts_counters() {
    const Capabilities& of_host = require_kvm().pmu;
    return pmu().general_counters == of_host.general_counters &&
           pmu().fixed_counters == of_host.fixed_counters;
  }

  // The lowest index for which RDPMC is sure to raise #GP. If an AMD CPU runs it with no exit, the
  // indexes just past the core's counters name the data fabric's and the L3 cache's.
  std::uint32_t first_absent_rdpmc_index(bool emulated = false) {
    constexpr std::uint32_t past_all_uncore_counters = 64;
    const bool reaches_the_cpu =
        !pool().platform().kvm_host || (host_is_mediated() && has_all_of_the_hosts_counters());
    return pmu().vendor == Vendor::amd && reaches_the_cpu && !emulated ? past_all_uncore_counters
                                                                       : pmu().general_counters;
  }

  // A program that takes the PMI. Its handler lifts Intel's mask, so that a second PMI shows.
  Program taking_pmis(Delivery delivery = Delivery::nmi) {
    return program().route_pmi(delivery).on_pmi(program().route_pmi(delivery));
  }

  // Counts `work`, from zero.
  Reading count(Counter counter, const Selector& selector, const Program& work) {
    return run(program()
                   .set(counter, 0)
                   .enable(counter, selector)
                   .then(work)
                   .disable(counter)
                   .read(counter))
        .last();
  }
  Reading count(Counter counter, Event event, const Program& work) {
    return count(counter, Selector{.event = event}, work);
  }

  Program loop(std::uint64_t length = turns, Body body = Body::empty) {
    return program().loop(length, body);
  }

  // Makes `counter` overflow, with time for the PMI, and stops it.
  Program overflow_of(Counter counter, bool interrupt = false) {
    constexpr std::uint64_t few_events = 100;
    return program()
        .set_before_overflow(counter, few_events)
        .enable(counter, {.event = event_for(counter), .interrupt = interrupt})
        .loop(turns)
        .disable(counter);
  }

  // For a counter that was armed, and has not counted long since.
  bool has_wrapped(Counter counter, const Reading& reading) {
    return reading.value() < pmu().max_value(counter) / 2;
  }

  // For a counter that was armed for about `turns` events: whether its overflow must be known by
  // now. Nothing if the CPU is free to wait for another event.
  std::optional<bool> has_overflowed(const Reading& reading) {
    if (reading.value() < overflow_lag()) return std::nullopt;
    return reading.value() < turns;
  }

  // A period at which a handler that rearms the counter gets just `samples` PMIs in that many
  // periods and a half. Each period is longer by its skid.
  std::uint64_t period_for(std::uint64_t samples) {
    return std::max(period, 2 * samples * skid() + margin);
  }

  // `steps` leave `counter` counting branches, `distance` of them before its overflow. Its PMI must
  // not come before it wraps, must come within the skid after that, and must not come again.
  // VM entries may count too, so near the overflow the counter itself says whether it has wrapped.
  void expect_pmi_after(Program steps, Counter counter, std::uint64_t distance) {
    constexpr std::array<std::uint64_t, 5> looks_before{margin, 1024, 128, 16, 1};
    for (const std::uint64_t left : looks_before)
      steps.loop(std::exchange(distance, left) - left).count_pmis().read(counter);
    const auto seen = run(
        steps.loop(distance + skid()).count_pmis().loop(3 * period).disable(counter).count_pmis());
    const std::size_t after_it = seen.size() - 2;
    const std::size_t first_look = after_it - 2 * looks_before.size();
    for (std::size_t look = first_look; look < after_it; look += 2) {
      if (look > first_look && has_wrapped(counter, seen[look + 1])) break;
      EXPECT_THAT(seen[look], SawPmis(0));
    }
    EXPECT_THAT(seen[after_it], SawPmis(1));
    EXPECT_THAT(seen.last(), SawPmis(1));
  }

  // The positive control of a test that expects no PMI.
  void expect_pmis_to_work() {
    EXPECT_THAT(
        run(taking_pmis().disable(first).then(overflow_of(first, true)).count_pmis()).last(),
        SawPmis(1));
  }

  Reading try_read(Msr msr) { return run(program().read(msr).may_fault())[0]; }
  Reading try_write(Msr msr, std::uint64_t value) {
    return run(program().write(msr, value).may_fault())[0];
  }
  Reading read_back(Msr msr, std::uint64_t value) {
    return run(program().write(msr, value).read(msr))[0];
  }

  void expect_absent(Msr msr) {
    EXPECT_THAT(try_read(msr), Faults());
    EXPECT_THAT(try_write(msr, 0), Faults());
  }

  void require_nested_svm() {
    const CpuidResult features = run(program().cpuid(leaf::extended_features))[0].cpuid();
    require_setup((features.ecx & feature::extended_ecx_svm) != 0, "needs nested SVM");
  }

  void require_msr_faults() {
    const auto& kvm_host = pool().platform().kvm_host;
    require_setup(!kvm_host || !kvm_host->kvm_has("ignore_msrs", "Y"), "needs kvm.ignore_msrs=N");
  }
};

// The position of each bit that is set in `mask`.
inline std::vector<unsigned> bits_of(std::uint64_t mask) {
  std::vector<unsigned> positions;
  for (unsigned position = 0; position < 64; ++position) {
    if ((mask & bit(position)) != 0) positions.push_back(position);
  }
  return positions;
}

}  // namespace vpmu
