// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/results/failure.hpp"
#include "harness/results/failure_rate.hpp"
#include "harness/results/json.hpp"
#include "reports/writer.hpp"

namespace vpmu {
namespace {

using Kind = Change::Kind;

constexpr std::array<std::pair<const char*, const char*>, 14> names_and_headings{{
    {"new-failure", "New failures"},
    {"returned-failure", "Known failures of tests that passed"},
    {"other-failure", "Failures of another kind"},
    {"more-frequent", "Failures that became more frequent"},
    {"new-skip", "New skips"},
    {"not-run", "No longer run"},
    {"lost-capability", "The guest's PMU has shrunk"},
    {"weaker-evidence", "Weaker evidence"},
    {"new-known-failure", "New known failures"},
    {"fix", "Fixed"},
    {"newly-run", "Newly run"},
    {"new-warning", "New warnings"},
    {"drift", "Measurements that drifted"},
    {"host", "The host"},
}};

bool has_failed(Status status) { return status == Status::fail || status == Status::known_fail; }

std::set<std::string> kinds_of_failure(const TestResult& test) {
  std::set<std::string> kinds;
  for (const std::string& message : test.messages) kinds.insert(kind_of(failure_in(message)));
  return kinds;
}

FailureCount failure_count(const TestResult& failed) {
  return {std::max(failed.failures, 1U), failed.runs};  // the first results did not count them
}

std::optional<Kind> change_in(const TestResult& before, const TestResult& now) {
  if (fails_the_run(now.status) && now.status != before.status) return Kind::new_failure;
  if (has_failed(before.status) && has_failed(now.status)) {
    if (!std::ranges::includes(kinds_of_failure(before), kinds_of_failure(now)))
      return Kind::other_failure;
    if (has_become_more_frequent(failure_count(before), failure_count(now)))
      return Kind::more_frequent;
  }
  if (before.status == now.status || (has_passed(before.status) && has_passed(now.status)))
    return std::nullopt;
  if (now.status == Status::skip) return Kind::new_skip;
  if (now.status == Status::known_fail) {
    return has_passed(before.status) && !now.flaky ? Kind::returned_failure
                                                   : Kind::new_known_failure;
  }
  return before.status == Status::skip ? Kind::newly_run : Kind::fix;
}

std::string outcome_of(const TestResult& test) {
  if (test.runs == 1 || !has_failed(test.status)) return name_of(test.status);
  return fmt::format("{} in {} of {} runs", name_of(test.status), test.failures, test.runs);
}

class Comparison {
 public:
  Comparison(const Results& older, const Results& newer, double drift_percent)
      : older_(older), newer_(newer), drift_percent_(drift_percent) {}

  std::vector<Change> changes() && {
    compare_tests();
    compare_guests();
    if (!newer_.tests.empty() && !older_.tests.empty()) compare_evidence();
    compare_hosts();
    for (const std::string& warning : newer_.warnings) {
      if (std::ranges::count(older_.warnings, warning) == 0)
        changes_.push_back({Kind::new_warning, warning});
    }
    std::ranges::stable_sort(changes_, {}, &Change::kind);
    return std::move(changes_);
  }

 private:
  void compare_tests() {
    std::map<TestKey, const TestResult*> earlier;
    for (const TestResult& test : older_.tests) earlier[test.key()] = &test;
    const TestResult absent{.status = Status::skip};
    std::size_t with_fewer_runs = 0;
    for (const TestResult& now : newer_.tests) {
      const auto found = earlier.extract(now.key());
      const TestResult& before = found ? *found.mapped() : absent;
      if (const auto kind = change_in(before, now)) {
        Change change{
            *kind, fmt::format("{} -> {}", found ? outcome_of(before) : "not run", outcome_of(now)),
            now.key()};
        if (change.is_regression()) change.explanation = explanation_of(now);
        changes_.push_back(change);
      }
      if (now.runs < before.runs && now.status != Status::skip) ++with_fewer_runs;
      compare_measurements(before, now);
    }
    for (const auto& [key, test] : earlier) {
      if (test->status != Status::skip)
        changes_.push_back({Kind::not_run, outcome_of(*test) + " -> not run", key});
    }
    if (!newer_.complete) changes_.push_back({Kind::not_run, why_incomplete(newer_)});
    if (with_fewer_runs > 0) {
      changes_.push_back({Kind::weaker_evidence,
                          fmt::format("{} tests were repeated less often", with_fewer_runs)});
    }
  }

  void compare_measurements(const TestResult& before, const TestResult& now) {
    for (const auto& [name, value] : now.measurements) {
      const auto old = before.measurements.find(name);
      if (old != before.measurements.end() &&
          std::abs(value - old->second) > std::abs(old->second) * drift_percent_ / 100) {
        changes_.push_back(
            {Kind::drift, fmt::format("{}: {:g} -> {:g}", name, old->second, value), now.key()});
      }
    }
  }

  // The tests of a counter that has gone do not skip: they just check the counters that are left.
  void compare_guests() {
    for (const auto& [cpu_model, pmu] : newer_.guests) {
      if (!older_.guests.contains(cpu_model)) continue;
      for (const auto& [name, before] : older_.guests.at(cpu_model)) {
        if (!pmu.contains(name) || pmu.at(name) == before) continue;
        changes_.push_back({pmu.at(name) < before ? Kind::lost_capability : Kind::host,
                            fmt::format("{} of the guest CPU {}: {} -> {}", name, cpu_model, before,
                                        pmu.at(name))});
      }
    }
  }

  void compare_evidence() {
    const Fingerprint& before = older_.host;
    const Fingerprint& now = newer_.host;
    const auto had_kvm = [](const Fingerprint& host) {
      return !host.kernel.empty() && host.target != "self";
    };
    if (!before.emulated && now.emulated) {
      changes_.push_back(
          {Kind::weaker_evidence, "the old results are from hardware, and the new are emulated"});
    } else if (!before.emulated && before.hypervisor.empty() && !now.hypervisor.empty()) {
      changes_.push_back({Kind::weaker_evidence,
                          "the old results are from bare metal, and the new from inside a VM"});
    }
    if (had_kvm(before) && !had_kvm(now)) {
      changes_.push_back(
          {Kind::weaker_evidence, "the old run tested KVM, and the new one did not"});
    }
  }

  void compare_hosts() {
    std::map<std::string, std::pair<std::string, std::string>> facts;
    for (const auto& [name, value] : fields_of(older_.host)) facts[name].first = value;
    for (const auto& [name, value] : fields_of(newer_.host)) facts[name].second = value;
    for (const auto& [name, values] : facts) {
      if (values.first == values.second) continue;
      changes_.push_back(
          {Kind::host, fmt::format("{}: '{}' -> '{}'", name, values.first, values.second)});
    }
  }

  const Results& older_;
  const Results& newer_;
  double drift_percent_;
  std::vector<Change> changes_;
};

}  // namespace

const char* name_of(Kind kind) {
  return names_and_headings.at(static_cast<std::size_t>(kind)).first;
}

const char* heading_for(Kind kind) {
  return names_and_headings.at(static_cast<std::size_t>(kind)).second;
}

std::vector<Change> changes_between(const Results& older, const Results& newer,
                                    double drift_percent) {
  return Comparison(older, newer, drift_percent).changes();
}

}  // namespace vpmu
