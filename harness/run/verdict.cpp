// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/run/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/model/cpu_profiles.hpp"

namespace vpmu::verdict {
namespace {

void settle(TestResult& test, Status status, const std::string& message) {
  test.status = status;
  test.failures = status == Status::fail ? 1 : 0;
  test.messages = {message};
}

void add_new_messages(TestResult& test, const TestResult& from) {
  constexpr std::size_t messages_kept = 100;
  for (const std::string& message : from.messages) {
    if (test.messages.size() < messages_kept && std::ranges::count(test.messages, message) == 0) {
      test.messages.push_back(message);
    }
  }
}

// The suites were proven on a model, and silicon may differ where the manuals leave room.
std::string doubt_on(const Fingerprint& host) {
  const auto profiles = model::cpu_profiles();
  const auto profile = std::ranges::find_if(profiles, [&](const model::CpuProfile& cpu) {
    return name_of(cpu.pmu.vendor) == host.vendor && cpu.family == host.family &&
           cpu.model == host.model && !cpu.is_synthetic();
  });
  if (profile == profiles.end()) {
    return "The lab has no model of this CPU, and none of its CPUs is known to show this failure, "
           "so it may be the suite's own.";
  }
  return fmt::format(
      "The lab's model of this CPU, {}, is not known to show this failure, so it may be the "
      "suite's own.",
      profile->name);
}

}  // namespace

TestResult skipped(TestResult test, const Skipped& why) {
  settle(test, Status::skip, why.reason);
  test.skip_cause = why.cause;
  return test;
}

TestResult host_died(TestResult test, const std::string& message) {
  settle(test, Status::fail, message);
  return test;
}

TestResult harness_died(TestResult test, const std::string& message) {
  settle(test, Status::error, message);
  return test;
}

void settle_attempt(TestResult& result, const Attempt& attempt) {
  if (attempt.fatal) result.messages.push_back(*attempt.fatal);
  if (!result.messages.empty()) {  // a later skip or error does not undo a failure
    result.status = Status::fail;
    result.failures = 1;
    if (attempt.error) result.messages.push_back(*attempt.error);
    if (attempt.contention) result.messages.push_back(*attempt.contention);
  } else if (attempt.error) {
    settle(result, Status::error, *attempt.error);
  } else if (attempt.skipped) {
    result = skipped(result, *attempt.skipped);
  } else if (result.findings.empty()) {
    settle(result, Status::error, "the test checked nothing");
  } else {
    result.status = Status::pass;
  }
}

void add_repeat(TestResult& so_far, const TestResult& next) {
  if (next.status == Status::skip) {
    if (so_far.status == Status::pass) so_far = next;
    return;
  }
  const unsigned runs = so_far.runs + next.runs;
  const unsigned failures = so_far.failures + next.failures;
  const TestResult earlier = so_far;
  if (worse_of(so_far.status, next.status) != so_far.status) so_far = next;
  so_far.runs = runs;
  so_far.failures = failures;
  for (const TestResult* run : {&earlier, &next}) {
    if (!fails_the_run(run->status)) continue;
    so_far.evidence.insert(run->evidence.begin(), run->evidence.end());
    add_new_messages(so_far, *run);
  }
}

void apply_policy(TestResult& test, const Policy& policy, const Fingerprint& host,
                  const GuestPmu& guest_pmu) {
  if (policy.must_pass.contains(test.id)) test.must_pass = true;
  if (const KnownIssue* issue = find_known_issue(policy.issues, host, test, guest_pmu)) {
    if (test.status == Status::pass) test.status = Status::unexpected_pass;
    if (test.status == Status::fail && !test.must_pass) test.status = Status::known_fail;
    test.flaky = issue->flaky_rate.has_value();
    test.known_issue =
        test.status == Status::unexpected_pass ? issue->reason : issue->reason_on(host);
    test.known_issue_link = issue->link;
    test.doubt.clear();
  } else if (test.status == Status::fail && policy.has_the_labs_issues && !host.emulated &&
             !names_test(own_topic, test.id)) {
    test.doubt = doubt_on(host);
  }
  if (test.status == Status::skip && policy.required.contains(test.id)) {
    settle(test, Status::error,
           fmt::format("required, but skipped: {}", fmt::join(test.messages, "; ")));
  }
}

}  // namespace vpmu::verdict
