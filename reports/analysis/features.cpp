// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/features.hpp"

#include <algorithm>
#include <array>

#include "harness/base/files.hpp"
#include "harness/base/tables.hpp"
#include "harness/results/result.hpp"

namespace vpmu {
namespace {

constexpr std::array all_features{
    FeatureInfo{"counting", "counting",
                "A guest's counters count its own events, as for perf stat.",
                "Counting.Branches Counting.Instructions Counting.Cycles GuestPerf.CountsBranches "
                "GuestPerf.CountsInstructions"},
    FeatureInfo{
        "sampling", "sampling",
        "A counter that overflows interrupts the guest, as for perf record.",
        "Overflow.EveryCounterRaisesOnePmi Overflow.RearmedWhileStopped GuestPerf.Samples*"},
    FeatureInfo{"rdpmc", "user-mode RDPMC",
                "A guest's programs read counters without a system call.",
                "Rdpmc.ReadsEveryCounter Rdpmc.UserModeNeedsPce GuestPerf.CountsByRdpmc"},
    // The other tests of GuestPrecision pass at level 0 too.
    FeatureInfo{.name = "precise-sampling",
                .title = "precise sampling in the guest",
                .meaning = "Samples name the very instruction, as with PEBS.",
                .basic_tests = "Pebs.WritesARecordEachPeriod PebsRecords.ComeEachPeriod "
                               "GuestPrecision.NeedsAPeriod",
                .advertised_as = "pebs_format"},
    FeatureInfo{.name = "branch-records",
                .title = "branch records",
                .meaning = "A guest reads its last branches from the LBR.",
                .basic_tests = "BranchRecords.HoldTheLastBranches LbrRecords.KeepEarlierBranches",
                .advertised_as = "lbr"},
    FeatureInfo{"save-and-restore", "save and restore",
                "A saved guest comes back with its PMU intact.",
                "SaveAndRestore.KeepsValues SaveAndRestore.KeepsControls SaveAndRestore.CountsOn "
                "EachGeneralRestored.CountsOn"},
    FeatureInfo{"live-migration", "live migration",
                "A running guest moves to a like host with its PMU intact.",
                "Migration.KeepsValues Migration.KeepsControls Migration.CountsOn"},
    FeatureInfo{"reset", "reset", "A new or rebooted guest finds its PMU as on a real CPU.",
                "Reset.ClearsValues Reset.ClearsControls Reset.LeavesAWorkingPmu"},
    FeatureInfo{"isolation", "isolation",
                "Guests, vCPUs and the host share no counts or PMIs, and a PMU can be turned off.",
                "TwoVms TwoVcpus.Share*", "MediatedIsolation BranchRecords.HideTheHostsOwn"},
    FeatureInfo{"event-filter", "event filter", "The VMM chooses which events a guest may count.",
                "EventFilters.DenyStopsOnlyItsEvents EventFilters.FollowsTheSelector",
                "EventFilters.No*GetsPastIt"},
    FeatureInfo{"host-profiling", "profiling from the host",
                "The host's perf samples itself and its guests, and harms none of them.",
                "GuestFromHost.Samples* HostPerf.Samples* Survival.RecordCycles",
                "Survival SurvivalPerCpu SurvivalPerThread"},
    FeatureInfo{"exit-analysis", "exit analysis",
                "The host counts and times each VM's exits, as for perf kvm stat.",
                "Exits.OfAllVms Exits.OfOnePid Exits.AreTimed PerfKvmStat.KeepsVmsApart"},
    FeatureInfo{"other", "other tests", "Tests that this release does not have, such as your own.",
                ""},
};

struct TestsOfFeature {
  std::string_view feature;
  std::string_view tests;
};

// The first row that names a test has it.
constexpr auto tests_by_feature = std::to_array<TestsOfFeature>({
    {"save-and-restore",
     "SaveAndRestore HostAccess EachGeneralRestored EachFixedRestored PebsRecordsRestored "
     "LbrRecordsRestored HostModel.CanBeRestored NestedLevels.SurviveARestore"},
    {"live-migration", "Migration"},
    {"isolation",
     "Host TwoVcpus TwoVms MediatedIsolation PmuOff PmuDisabled DisabledPmu "
     "BranchRecords.HideTheHostsOwn Scheduling.SharingACpu* Enumeration.UserModeCannot*"},
    {"event-filter",
     "EventFilters FilterEntries FilteredPebs NestedSvm.FilterReachesL2 "
     "NestedLevels.ObeyTheFilter"},
    {"host-profiling",
     "HostAttrs HostPerf HostPrecision GuestFromHost MediatedRules Survival SurvivalPerCpu "
     "SurvivalPerThread Modifiers KvmModifiers Recording"},
    {"exit-analysis", "Exits PerfKvmStat Tracepoints Costs"},
    {"precise-sampling",
     "Pebs PebsRecords GuestPrecision GuestAttrs.Level[123]* Pause.*Pebs* Halt.*Pebs* "
     "HostTakesOver.*Pebs* PerfCapabilities.Pebs* Shapes.*Pebs*"},
    {"branch-records", "BranchRecords LbrRecords LbrExits Scheduling.BranchRecords*"},
    {"rdpmc", "Rdpmc VmwareClocks GuestPerf.CountsByRdpmc"},
    {"sampling",
     "Overflow PmiDelivery GlobalStatus NewVcpu.Version1ProfilerSamples RunningCounter.Arming* "
     "RunningCounter.Zeroing* RunningCounter.*IntBit RunningCounter.*Overflow Emulation.Overflow* "
     "Emulation.*ingInt GlobalControl.*Overflow EachGeneral.*Overflow* EachFixed.*Overflow* "
     "EachGeneral.*ingInt EachFixed.*ingInt EachGeneral.IsRearmed* EachFixed.IsRearmed* "
     "EachGeneral.KeepsItsFlag* EachFixed.KeepsItsFlag* Pause.*Overflow* Halt.*Overflow* "
     "HostTakesOver.*Overflow* NamedModel.*Interrupt HostModel.*Interrupt NestedSvm.Pmi* "
     "NestedLevels.Overflow* Shapes.Overflows* GuestPerf.Samples* GuestPerf.Watchdog* "
     "GuestAttrs.Level0Frequency* GuestAttrs.Level0Period*"},
    {"counting", "NewVcpu.Version1ProfilerCounts"},
    {"reset", "Reset Init NewVcpu Shapes.*Resets* Shapes.EarlierCpuid*"},
    {"counting",
     "Enumeration Registers AmdRegisters IntelRegisters Counting Cycles Filters FixedCounters "
     "GlobalControl RunningCounter Orders Emulation EachGeneral EachFixed Scheduling Pause Halt "
     "HostTakesOver NamedModel HostModel Shapes PerfCapabilities NestedSvm NestedLevels GuestPerf "
     "GuestAttrs GuestCheckup"},
});

// A test on a shrunken PMU, or across a deschedule, is about the same feature as its original.
std::string original_of(std::string id) {
  constexpr std::string_view shrunken = "Shrunken";
  constexpr std::string_view descheduled = "Descheduled.";
  if (id.starts_with(shrunken)) id.erase(0, shrunken.size());
  if (const std::size_t at = id.find(descheduled); at != std::string::npos) {
    id.replace(at, descheduled.size(), ".");
  }
  return id;
}

bool is_listed(std::string_view list, const std::string& id) {
  return std::ranges::any_of(split(list, ' '),
                             [&](const std::string& glob) { return names_test(glob, id); });
}

}  // namespace

std::span<const FeatureInfo> features() { return all_features; }

Membership membership_of(const std::string& id) {
  const std::string original = original_of(id);
  const auto* row = std::ranges::find_if(
      tests_by_feature, [&](const TestsOfFeature& one) { return is_listed(one.tests, original); });
  // No test of a user's can be called more basic than another.
  if (row == tests_by_feature.end()) return {&other_tests(), Weight::ordinary};
  const FeatureInfo& feature = row_named(all_features, row->feature);
  if (is_listed(feature.basic_tests, original)) return {&feature, Weight::basic};
  return {&feature, is_listed(feature.vital_tests, original) ? Weight::vital : Weight::ordinary};
}

}  // namespace vpmu
