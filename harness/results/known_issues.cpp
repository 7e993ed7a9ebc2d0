// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/known_issues.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/results/failure_rate.hpp"

namespace vpmu {
namespace {

bool is_absent_or_met(const std::vector<std::string>& globs, const auto& meets) {
  return globs.empty() || std::ranges::any_of(globs, meets);
}

// "5.14.0-427" takes in 5.14.0-427.13.1.el9_4.x86_64, and not 5.14.0-4270.
bool names_release(const std::string& glob, const std::string& release) {
  return matches_glob(glob, release) || matches_glob(glob + "[!0-9]*", release);
}

bool fits(const Failure& pattern, const Failure& failure) {
  constexpr std::array fields{&Failure::step,    &Failure::observed, &Failure::expected,
                              &Failure::allowed, &Failure::note,     &Failure::message};
  // Even `observed = "*"` is about a check, and must not excuse a dead guest.
  return pattern.message.empty() == failure.message.empty() &&
         std::ranges::all_of(fields, [&](auto field) {
           return (pattern.*field).empty() || matches_glob(pattern.*field, failure.*field);
         });
}

}  // namespace

bool KnownIssue::has_shape(const std::string& shape) const {
  return std::ranges::any_of(shapes, [&](const auto& glob) { return matches_glob(glob, shape); });
}

bool KnownIssue::applies_to(const Fingerprint& host, const std::string& guest_cpu,
                            const GuestPmu& guest_pmu) const {
  const auto version = guest_pmu.find("version");
  if (guest_pmu_version && version != guest_pmu.end() && version->second != guest_pmu_version)
    return false;
  // A condition on a program that the host did not report is not met.
  const auto meets = [](const std::optional<VersionSet>& wanted, const Version& found) {
    return !wanted || (found != Version{} && wanted->contains(found));
  };
  // The bare model is the control, so nothing may excuse a failure there.
  return !host.kernel.empty() && (vendor.empty() || vendor == host.vendor) &&
         meets(kernel, host.kernel_version) && meets(qemu, host.qemu) &&
         meets(perf, host.perf.value_or(Version{})) &&
         mediated.value_or(host.mediated) == host.mediated &&
         is_absent_or_met(kernel_releases,
                          [&](const auto& glob) { return names_release(glob, host.kernel); }) &&
         is_absent_or_met(host_cpus, [&](const auto& glob) { return host.has_cpu(glob); }) &&
         is_absent_or_met(guest_cpus,
                          [&](const auto& glob) { return matches_glob(glob, guest_cpu); });
}

std::string KnownIssue::reason_on(const Fingerprint& host) const {
  const std::map<std::string, Version> running{{"kernel", host.kernel_version},
                                               {"qemu", host.qemu},
                                               {"perf", host.perf.value_or(Version{})}};
  std::string text = reason;
  for (const auto& [part, version] : last_seen) {
    if (running.at(part) <= version) continue;
    text +=
        fmt::format(" It was last seen with {} {}, and may have been mended since and come back.",
                    part, to_text(version));
  }
  return text;
}

bool KnownIssue::explains(const TestResult& test) const {
  if (flaky_rate && exceeds_rate({test.failures, test.runs}, *flaky_rate)) return false;
  if (failures.empty() && !symptoms) return true;  // which format 1 allows
  const auto accounts_for = [&](const std::string& message) {
    if (symptoms) {
      return std::ranges::any_of(*symptoms, [&](const std::string& symptom) {
        return message.find(symptom) != std::string::npos;
      });
    }
    const Failure failure = failure_in(message);
    return std::ranges::any_of(failures,
                               [&](const Failure& pattern) { return fits(pattern, failure); });
  };
  return !test.messages.empty() && std::ranges::all_of(test.messages, accounts_for);
}

const KnownIssue* find_known_issue(const std::vector<KnownIssue>& issues, const Fingerprint& host,
                                   const TestResult& test, const GuestPmu& guest_pmu) {
  const bool is_own = names_test(own_topic, test.id);
  const auto issue = std::ranges::find_if(issues, [&](const KnownIssue& candidate) {
    const auto names_it = [&](const std::string& entry) {
      return is_own ? names_test(entry, test.id) : entry == test.id;
    };
    return std::ranges::any_of(candidate.tests, names_it) &&
           candidate.applies_to(host, test.cpu_model, guest_pmu) &&
           ((test.status == Status::pass && !candidate.flaky_rate) ||
            (test.status == Status::fail && candidate.explains(test)));
  });
  return issue != issues.end() ? &*issue : nullptr;
}

}  // namespace vpmu
