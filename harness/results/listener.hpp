// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "harness/results/host_info.hpp"
#include "harness/results/test_result.hpp"

namespace vpmu {

// A listener receives a run's events as they happen.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  // A host is reported before any test that names it.
  virtual void host_found(const HostInfo& host) = 0;
  virtual void guest_found(const std::string& cpu_model, const GuestPmu& pmu) = 0;
  virtual void warn(const std::string& warning) = 0;
  // A host calls this if it can give its guests no PMU, and gives the reason in a warning.
  virtual void no_pmu_found() = 0;
  virtual void test_started(const TestResult& test) = 0;
  virtual void test_finished(const TestResult& test) = 0;
  virtual void append_to_log(const std::string& /*file_name*/, const std::string& /*text*/) {}
};

}  // namespace vpmu
