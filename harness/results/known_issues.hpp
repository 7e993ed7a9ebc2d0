// SPDX-License-Identifier: GPL-2.0-or-later
// Faults of KVM and QEMU that are understood, and so do not fail a run.
#pragma once

#include "harness/base/files.hpp"
#include "harness/results/failure.hpp"
#include "harness/results/result.hpp"
#include "harness/results/version_set.hpp"

namespace vpmu {

// Format 1 has `symptoms` where this one has `failures`.
inline constexpr int known_issues_format = 2;
inline constexpr std::size_t max_known_issues_bytes = 1 << 20;

struct KnownIssue {
  std::vector<std::string> tests{};
  std::string reason{};
  std::string link{};

  // Where it applies. A condition that is absent holds everywhere. The lists hold globs.
  std::string vendor{};
  std::optional<VersionSet> kernel{};
  std::optional<VersionSet> qemu{};
  std::optional<VersionSet> perf{};
  std::optional<bool> mediated{};
  std::optional<unsigned> guest_pmu_version{};
  std::vector<std::string> kernel_releases{};
  std::vector<std::string> host_cpus{};
  std::vector<std::string> guest_cpus{};

  // The newest versions that it was seen with, by "kernel", "qemu" or "perf". On a newer series of
  // one of those, it excuses nothing.
  std::map<std::string, Version> last_seen{};

  // What it looks like.
  std::vector<Failure> failures{};  // their fields are globs, and an empty one matches anything
  std::optional<std::vector<std::string>> symptoms{};
  std::optional<double> flaky_rate{};
  std::vector<std::string> shapes{};  // globs for what the explorer calls this fault

  [[nodiscard]] bool applies_to(const HostInfo& host, const std::string& guest_cpu,
                                const GuestPmu& guest_pmu = {}) const;
  [[nodiscard]] bool has_shape(const std::string& shape) const;

  // If the host has a newer series than `last_seen`, this gives a sentence that says so.
  [[nodiscard]] std::optional<std::string> why_outdated_on(const HostInfo& host) const;

  // If the test failed more often than `flaky_rate` allows, this gives a sentence that says so.
  [[nodiscard]] std::optional<std::string> why_too_frequent(const TestResult& test) const;

  [[nodiscard]] bool names(const std::string& test_id) const;

  // Whether it describes each of the test's failures. If not, the test has found another fault.
  [[nodiscard]] bool describes(const TestResult& test) const;
};

// Leaves out those that have expired, and says so.
// Throws a SetupError that names the file, the line and the cause.
std::vector<KnownIssue> load_known_issues(const fs::path& file,
                                          const std::vector<std::string>& test_ids);

struct MatchedIssue {
  const KnownIssue* issue;
  std::optional<std::string> why_no_excuse{};
};

// The issue that describes this failure, or that expected one where the test passed. An issue that
// excuses the failure is preferred to one that does not, and then an earlier to a later one.
std::optional<MatchedIssue> find_known_issue(const std::vector<KnownIssue>& issues,
                                             const HostInfo& host, const TestResult& test,
                                             const GuestPmu& guest_pmu);

}  // namespace vpmu
