// SPDX-License-Identifier: GPL-2.0-or-later
// This listener keeps a run's results in memory, and applies no known issue to them. The results
// that judge the host come last.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>

#include "harness/results/host_results.hpp"
#include "harness/runner/run/verdict.hpp"

namespace vpmu {

class Collector : public Listener {
 public:
  Results results;
  std::function<void(const TestResult&)> on_result;
  std::function<void(const std::string&)> on_log;

  void host_found(const HostInfo& host) override {
    const std::scoped_lock lock(mutex_);
    results.add_host(host);
  }
  void guest_found(const std::string& /*cpu_model*/, const GuestPmu& /*pmu*/) override {}
  void warn(const std::string& warning) override {
    const std::scoped_lock lock(mutex_);
    results.warnings.push_back(warning);
  }
  void no_pmu_found() override {
    const std::scoped_lock lock(mutex_);
    results.had_no_pmu = true;
  }
  void test_started(const TestResult& /*test*/) override {}
  void test_finished(const TestResult& test) override {
    const std::scoped_lock lock(mutex_);
    auto& tests = results.tests;
    if (!judges_the_host(test.id)) {
      tests.insert(std::ranges::find_if(tests, judges_the_host, &TestResult::id), test);
    } else if (const auto earlier = std::ranges::find(tests, test.key(), &TestResult::key);
               earlier != tests.end()) {
      verdict::add_another_host(*earlier, test);
    } else {
      tests.push_back(test);
    }
    if (on_result) on_result(test);
  }
  void append_to_log(const std::string& /*file_name*/, const std::string& text) override {
    const std::scoped_lock lock(mutex_);
    if (on_log) on_log(text);
  }

 private:
  std::mutex mutex_;
};

}  // namespace vpmu
