// SPDX-License-Identifier: GPL-2.0-or-later
// Every verdict is settled here. Other code says what happened, and never sets a status.
#pragma once

#include <set>

#include "harness/results/known_issues.hpp"
#include "harness/suite/skip.hpp"

namespace vpmu::verdict {

// What happened in one run of a test's body. Its failed checks are the result's messages.
struct Attempt {
  std::optional<std::string> fatal{};  // the guest died or took an unexpected fault
  std::optional<std::string> error{};  // the harness or the test threw
  std::optional<Skipped> skipped{};
  std::optional<std::string> contention{};  // the host took counters while the test ran
};

void settle_attempt(TestResult& result, const Attempt& attempt);

// Adds one more run of a repeated test. The worst run decides, and the messages and evidence of
// every run that failed or erred are kept. A test passes only if no run was skipped.
void add_repeat(TestResult& so_far, const TestResult& next);

// These take a blank result, for a test that did not get to the end of its body.
TestResult skipped(TestResult test, const Skipped& why);
TestResult host_died(TestResult test, const std::string& message);
TestResult harness_died(TestResult test, const std::string& message);

// What the user's files say about verdicts. It is applied last, and only where results are stored.
struct Policy {
  std::vector<KnownIssue> issues{};
  std::set<std::string> required{};   // ids that must not be skipped
  std::set<std::string> must_pass{};  // those of them that no known issue excuses
  bool has_the_labs_issues = false;   // which hold every failure that the lab shows
};

void apply_policy(TestResult& test, const Policy& policy, const Fingerprint& host,
                  const GuestPmu& guest_pmu = {});

}  // namespace vpmu::verdict
