// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/probe/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>

#include "harness/host/perf/attr.hpp"
#include "harness/host/probe/native/advice.hpp"
#include "harness/host/probe/refusal.hpp"

namespace vpmu::probe {
namespace {

using perf::Checkup;

constexpr const char* remedy_on_bare_metal =
    "look for 'Performance Events' in dmesg, and for the PMU in the firmware's settings";

std::vector<std::string> events_that(const Checkup& seen,
                                     bool (*holds)(const Checkup::EventCount&)) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < perf::generic_events.size(); ++index) {
    if (holds(seen.counting.events.at(index)))
      names.emplace_back(perf::generic_events.at(index).name);
  }
  return names;
}

void record_obstacle(FeatureVerdict& feature, Support support, Obstacle obstacle) {
  feature.support = support;
  feature.obstacles.push_back(std::move(obstacle));
}

bool require_finished(FeatureVerdict& feature, const perf::Ending& ending) {
  if (!ending.finished) record_obstacle(feature, Support::not_tested, {describe(ending)});
  return ending.finished;
}

class Judge {
 public:
  Judge(const Checkup& seen, const Surroundings& here) : seen_(seen), here_(here) {}

  Assessment assess() && {
    judge_counting(assessment_.counting);
    if (seen_.working_event() == nullptr) return without_counting();
    judge_sampling(assessment_.sampling);
    judge_rdpmc(assessment_.rdpmc);
    judge_optional_sampling(assessment_.precise_sampling, seen_.precise_sampling,
                            why_no_precise_sampling(here_, seen_.precise_sampling.refusal));
    judge_optional_sampling(assessment_.branch_records, seen_.branch_records,
                            why_no_branch_records(here_));
    return assessment_;
  }

 private:
  // Returns an obstacle that blames the hypervisor in a VM, and the firmware or the kernel on bare
  // metal.
  [[nodiscard]] Obstacle blame_the_platform(const std::string& symptom,
                                            const std::string& cause_in_vm,
                                            const std::string& remedy_in_vm) const {
    if (here_.hypervisor) return {symptom + ": " + cause_in_vm, remedy_in_vm, provider};
    return {symptom, remedy_on_bare_metal, here_.administrator()};
  }

  void judge_counting(FeatureVerdict& feature) const {
    if (auto refusal = why_perf_is_refused(seen_.access, here_))
      return record_obstacle(feature, Support::not_tested, *std::move(refusal));
    if (!require_finished(feature, seen_.counting)) return;
    if (seen_.working_event() == nullptr) return judge_absent_counts(feature);
    feature.support = Support::works;
    feature.detail = fmt::format("{}", fmt::join(working_events(seen_), ", "));
    if (const unsigned counters = seen_.counting.counters_counting; counters > 0)
      feature.detail += fmt::format("; {} general counter{}", counters, counters == 1 ? "" : "s");
    for (auto obstacle : {why_counters_are_dead(), why_counters_are_held(), why_events_are_dead(),
                          why_exits_show()}) {
      if (obstacle) record_obstacle(feature, Support::works_except, *std::move(obstacle));
    }
  }

  void judge_absent_counts(FeatureVerdict& feature) const {
    const auto& events = seen_.counting.events;
    const int error = events.front().error;
    if (!dead_events(seen_).empty()) {
      record_obstacle(
          feature, Support::broken,
          blame_the_platform(
              "events open, but every count stays 0",
              "the host holds all counters for itself, or filters all events",
              "have the host's pinned perf events stopped, or its event filter opened"));
    } else if (std::ranges::count(events, 0, &Checkup::EventCount::error) > 0) {
      record_obstacle(
          feature, Support::not_tested,
          {"other pinned events of this kernel hold every counter",
           "'vpmucheck doctor' as root names their processes", here_.administrator(), true});
    } else if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP) {
      record_obstacle(feature, Support::not_offered, why_there_is_no_pmu(here_));
    } else {
      record_obstacle(feature, Support::not_tested,
                      {"a software event opens, but cycles gives " + perf::errno_name(error), "",
                       here_.administrator()});
    }
  }

  [[nodiscard]] std::optional<Obstacle> why_counters_are_dead() const {
    const Checkup::CountingCheck& seen = seen_.counting;
    if (seen.counters_counting == seen.counters_granted) return std::nullopt;
    const bool has_all = seen.counters_granted == here_.pmu.general_counters();
    return blame_the_platform(
        fmt::format("only {} of the {} {} counters count", seen.counters_counting,
                    seen.counters_granted, has_all ? "advertised" : "free"),
        "the host holds the rest for itself, and perf here cannot see that",
        fmt::format("count no more than {} at a time, or have the host's pinned perf events and "
                    "NMI watchdog stopped",
                    seen.counters_counting));
  }

  // The one counter that the NMI watchdog holds is not worth reporting.
  [[nodiscard]] std::optional<Obstacle> why_counters_are_held() const {
    const unsigned granted = seen_.counting.counters_granted;
    if (granted == 0 || granted + (here_.nmi_watchdog ? 1 : 0) >= here_.pmu.general_counters())
      return std::nullopt;
    return Obstacle{
        fmt::format("this kernel has only {} of {} counters free, so more events take turns",
                    granted, here_.pmu.general_counters()),
        "'vpmucheck doctor' as root names the processes that have pinned events",
        here_.administrator(), true};
  }

  [[nodiscard]] std::optional<Obstacle> why_events_are_dead() const {
    const auto dead = dead_events(seen_);
    if (dead.empty()) return std::nullopt;
    // Fixed counters keep counting when the host has taken every general counter.
    const bool may_be_contention =
        here_.pmu.fixed_counters() > 0 && seen_.working_event(true) == nullptr;
    return blame_the_platform(
        fmt::format("{} {} 0", fmt::join(dead, ", "),
                    dead.size() == 1 ? "opens, but stays" : "open, but stay"),
        may_be_contention ? "the hypervisor filters events, or the host holds every general counter"
                          : "the hypervisor filters events",
        fmt::format("use {}, or have the others allowed", fmt::join(working_events(seen_), ", ")));
  }

  [[nodiscard]] std::optional<Obstacle> why_exits_show() const {
    if (!here_.hypervisor) return std::nullopt;
    std::vector<std::string> amounts;
    for (const auto& [name, amount] :
         {std::pair{"instructions", seen_.counting.instructions_per_exit},
          {"branches", seen_.counting.branches_per_exit}}) {
      if (amount >= 0.5) amounts.push_back(fmt::format("{:.1f} {}", *amount, name));
    }
    if (amounts.empty()) return std::nullopt;
    const std::string cause = fmt::format(
        "each exit to the hypervisor adds {} to user mode's counts. So they differ from run to "
        "run, and a replay that steers by them, as rr's does by branches, may diverge",
        fmt::join(amounts, " and "));
    if (const auto by_the_cpu = why_the_cpu_counts_exits(here_.pmu)) {
      return Obstacle{cause + ". " + *by_the_cpu, "where counts must be exact, use bare metal"};
    }
    return Obstacle{cause, "where counts must be exact, use bare metal", provider};
  }

  [[nodiscard]] std::string sampling_by_clock() const {
    return seen_.clock_sampling.samples > 0
               ? "sample with a timer, which works here: perf record -e cpu-clock"
               : "";
  }

  Assessment without_counting() {
    const bool has_no_pmu = assessment_.counting.support == Support::not_offered;
    for (FeatureVerdict* feature : {&assessment_.sampling, &assessment_.rdpmc,
                                    &assessment_.precise_sampling, &assessment_.branch_records}) {
      feature->support = has_no_pmu ? Support::not_offered : Support::not_tested;
    }
    if (!sampling_by_clock().empty())
      assessment_.sampling.obstacles.push_back({"no counter counts", sampling_by_clock()});
    return assessment_;
  }

  void judge_sampling(FeatureVerdict& feature) const {
    const Checkup::Sampled& seen = seen_.sampling;
    if (!require_finished(feature, seen)) return;
    const auto lost_interrupt = [&](const std::string& symptom) {
      Obstacle obstacle = blame_the_platform(symptom, "the hypervisor does not deliver it", "");
      if (!sampling_by_clock().empty()) obstacle.remedy = sampling_by_clock();
      return obstacle;
    };
    if (seen.refusal != 0) {
      record_obstacle(
          feature, Support::not_offered,
          {fmt::format(
               "this kernel refuses to sample with {}, as it does for a PMU without an interrupt",
               perf::errno_name(seen.refusal)),
           sampling_by_clock(), here_.hypervisor ? provider : here_.administrator()});
    } else if (seen.samples == 0) {
      record_obstacle(feature, Support::broken,
                      lost_interrupt("counters count, but no overflow interrupt comes"));
    } else if (seen.samples < seen.periods / 2) {
      record_obstacle(feature, Support::works_except,
                      lost_interrupt(fmt::format("the interrupt came for only {} of {} overflows",
                                                 seen.samples, seen.periods)));
    } else {
      feature.support = Support::works;
    }
  }

  void judge_rdpmc(FeatureVerdict& feature) const {
    const Checkup::RdpmcCheck& seen = seen_.rdpmc;
    const auto broken = [&](const std::string& symptom) {
      record_obstacle(
          feature, Support::broken,
          blame_the_platform(symptom, "the hypervisor gets it wrong", "read counts with read()"));
    };
    if (seen.signal == SIGSEGV) return broken("the kernel allows RDPMC, but it faults");
    if (!require_finished(feature, seen)) return;
    if (!seen.allowed && here_.rdpmc_is_off) {
      record_obstacle(
          feature, Support::not_offered,
          {"this kernel has it off", how_to_allow_user_mode_reads(), here_.administrator()});
    } else if (!seen.allowed) {
      record_obstacle(feature, Support::not_offered,
                      {"this kernel does not allow it", "read counts with read()"});
    } else if (seen.by_rdpmc == 0 || seen.by_rdpmc > seen.by_system_call) {
      broken(fmt::format("RDPMC gave {} where read() gave {}", seen.by_rdpmc, seen.by_system_call));
    } else {
      feature.support = Support::works;
    }
  }

  // Judges a kind of sampling that only some PMUs have.
  void judge_optional_sampling(FeatureVerdict& feature, const Checkup::Sampled& seen,
                               Obstacle why_refused) const {
    if (!require_finished(feature, seen)) return;
    if (seen.refusal != 0) {
      record_obstacle(feature, Support::not_offered, std::move(why_refused));
    } else if (seen.samples > 0) {
      feature.support = Support::works;
    } else if (assessment_.sampling.support == Support::broken) {
      record_obstacle(feature, Support::broken, {"it needs the overflow interrupt"});
    } else {
      record_obstacle(feature, Support::broken,
                      blame_the_platform("the event opens, but no record comes",
                                         "the hypervisor loses them", ""));
    }
  }

  const Checkup& seen_;
  const Surroundings& here_;
  Assessment assessment_;
};

}  // namespace

bool Assessment::is_good() const {
  return counting.support == Support::works && sampling.support == Support::works &&
         std::ranges::none_of(all(), [](const FeatureVerdict& feature) {
           return feature.support == Support::broken;
         });
}

Obstacle why_there_is_no_pmu(const Surroundings& here) {
  if (auto obstacle = why_the_cpu_is_unknown(here)) return *std::move(obstacle);
  if (!here.hypervisor)
    return {"the kernel found no PMU", remedy_on_bare_metal, here.administrator()};
  if (claims_a_pmu(here.pmu)) {
    return {"the CPU claims a PMU, but this kernel does not drive it",
            "look for 'Performance Events' in dmesg, which says whether its registers answer",
            here.administrator()};
  }
  const std::string& setting = here.hypervisor->pmu_setting;
  return {fmt::format("{} gives this VM a CPU without a PMU", here.hypervisor->name),
          setting.empty() ? "use a hypervisor that gives its guests one, such as KVM" : setting,
          provider};
}

Assessment judge(const Checkup& seen, const Surroundings& here) {
  return Judge(seen, here).assess();
}

std::vector<std::string> working_events(const Checkup& seen) {
  return events_that(seen, [](const Checkup::EventCount& event) { return event.count > 0; });
}

std::vector<std::string> dead_events(const Checkup& seen) {
  return events_that(seen, [](const Checkup::EventCount& event) { return event.stays_at_zero(); });
}

}  // namespace vpmu::probe
