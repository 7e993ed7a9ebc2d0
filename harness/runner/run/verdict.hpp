// SPDX-License-Identifier: GPL-2.0-or-later
// Every verdict is settled here. Other code says what happened, and never sets a status.
#pragma once

#include <set>

#include "harness/results/known_issues.hpp"
#include "harness/runner/fixture/skip.hpp"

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

// Adds what one more host gave for a test of host_results.hpp, in the same way.
void add_another_host(TestResult& so_far, const TestResult& next);

// Notes what a failed test gave on the direct VMM. A warning of the host's there is a failure too.
void add_try_without_qemu(TestResult& result, const TestResult& second_try);

// Adds a failure for each line of a kernel's `warnings`. Of a flood, it keeps one of each kind.
void add_warnings(TestResult& test, std::string_view opening, const std::string& warnings);

// These take a blank result, for a test that did not get to the end of its body.
TestResult skipped(TestResult test, const Skipped& why);
TestResult host_died(TestResult test, const std::string& message);
TestResult host_warned(TestResult test, const std::string& warnings);
TestResult harness_died(TestResult test, const std::string& message);

// What the user's files say about verdicts. It is applied last, and only where results are stored.
struct Policy {
  std::vector<KnownIssue> issues{};
  std::set<std::string> required{};   // ids that must not be skipped
  std::set<std::string> must_pass{};  // those of them that no known issue excuses
  bool has_the_labs_issues = false;   // which hold every failure that the lab shows
};

void apply_policy(TestResult& test, const Policy& policy, const HostInfo& host,
                  const GuestPmu& guest_pmu = {});

}  // namespace vpmu::verdict
