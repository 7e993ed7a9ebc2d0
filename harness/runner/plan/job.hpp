// SPDX-License-Identifier: GPL-2.0-or-later
// A job is some tests, on one host, with one guest CPU. It holds all that is needed to run them.
#pragma once

#include "harness/lab/boot/lab_host.hpp"
#include "harness/lab/image/host_spec.hpp"
#include "harness/runner/explore/rounds.hpp"
#include "harness/runner/fixture/platform.hpp"
#include "harness/runner/plan/own_tests.hpp"
#include "harness/runner/plan/target.hpp"

namespace vpmu {

// Tests come from the suites, unless one of these is set.
struct TestSource {
  std::optional<std::string> reproducer{};  // its text
  std::optional<explore::Options> exploration{};
  OwnTests own{};  // which join the suites

  [[nodiscard]] bool is_the_suites() const { return !reproducer && !exploration; }
  [[nodiscard]] std::vector<TestInfo> tests() const;
};

struct Emulation {
  model::Config cpu{};
  std::optional<fs::path> emulator_source{};
};

struct LabHostSpec {
  lab::HostSpec software{};
  HostSetup setup = HostSetup::standard;
  std::vector<std::string> kernel_arguments{};
  std::vector<std::string> appended{};  // those of them that the user gave
  std::string console_log{};            // a file name in the output folder
  bool uses_snapshot = false;
  lab::CapabilityCache capability_cache = lab::CapabilityCache::none;
  bool waits_for_gdb = false;
};

struct Job {
  std::string host_name{};  // in the results
  std::string part{};       // the folder of its results below the run's, if it is not the first
  Target target = Target::kvm;
  TestSource source{};
  std::vector<std::string> test_ids{};
  std::string guest_cpu = host_passthrough;
  std::string guest_kernel{};  // a path or a version
  Origin guest_kernel_origin = Origin::stack;
  VmmOptions vmm{};
  Settings settings{};
  std::vector<UserTolerance> tolerances{};
  bool must_be_mediated = false;
  std::optional<Version> upstream_version{};   // that the host's kernel matches, as the user says
  std::vector<std::string> setup_arguments{};  // with which `run` would make such a job again

  // By test, the rate of failure that a flaky known issue allows it.
  std::map<std::string, double> flaky_rates{};

  std::optional<Emulation> emulation{};  // on the lab and model targets
  std::optional<LabHostSpec> lab_host{};

  void emulate(const model::Config& cpu, const std::optional<fs::path>& emulator_source);

  // In running order.
  [[nodiscard]] std::vector<TestInfo> tests() const;

  // With all but the outcome filled in.
  [[nodiscard]] TestResult blank_result(const TestInfo& test) const;
  // The same for a test of the suites, which need not be one of this job's.
  [[nodiscard]] TestResult blank_result(const std::string& id) const;

  [[nodiscard]] bool needs_linux_guest() const;
  [[nodiscard]] bool needs_perf_tool() const;
};

// How a lab host is told what to run. It reads back a job for the target `kvm`, whose files are
// those of its own image. Both ends are the same program, so the format has no version.
std::string job_for_lab_host(const Job& job);
Job read_job_in_lab_host(const fs::path& file);

}  // namespace vpmu
