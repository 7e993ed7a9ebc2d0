// SPDX-License-Identifier: GPL-2.0-or-later
// These functions invent runs for the tests of reports. None of them is a real result.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

inline TestResult made_up_test(const std::string& id, Status status, const std::string& why = "") {
  TestResult test{
      .id = id, .status = status, .cpu_model = "host-passthrough", .summary = "it holds"};
  if (status == Status::known_fail) test.known_issue = why;
  if (status == Status::skip) test.skip_cause = SkipCause::hardware;
  if (status == Status::fail || status == Status::known_fail) test.failures = 1;
  if (!has_passed(status)) test.messages = {why};
  return test;
}

inline Results made_up_run(std::vector<TestResult> tests) {
  return {.host = {.target = "kvm",
                   .architecture = "x86_64",
                   .vendor = "intel",
                   .cpu = "Made-up CPU",
                   .kernel = "6.12.1",
                   .kernel_version = {{6, 12, 1}},
                   .qemu = {{10, 0, 2}}},
          .started = "2026-01-01T00:00:00Z",
          .complete = true,
          .tests = std::move(tests),
          .guests = {{"host-passthrough",
                      {{"version", 2},
                       {"general_counters", 8},
                       {"general_width", 48},
                       {"fixed_counters", 3},
                       {"fixed_width", 48},
                       {"lbr", 1},
                       {"pebs_format", 0},
                       {"pdcm", 1},
                       {"perf_capabilities", 0x2005}}}}};
}

inline Results made_up_lab_run(const std::string& cpu, unsigned major,
                               std::vector<TestResult> tests) {
  Results run = made_up_run(std::move(tests));
  run.host.emulated = true;
  run.host.target = "lab-amd";
  run.host.cpu = run.host.lab_cpu = cpu;
  run.host.stack = "debian13";
  run.host.kernel_version = {{major, 1, 0}};
  run.host.kernel = to_text(run.host.kernel_version);
  run.host.kernel_build = "#1 SMP Debian " + run.host.kernel + "-1";
  return run;
}

}  // namespace vpmu
