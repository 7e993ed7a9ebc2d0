// SPDX-License-Identifier: GPL-2.0-or-later
// Shows how far a long run in the lab is, and keeps the tests' times for the next one.
#pragma once

#include <mutex>

#include "harness/base/progress.hpp"
#include "harness/runner/plan/plan.hpp"
#include "harness/runner/plan/test_times.hpp"

namespace vpmu {

class Timekeeper {
 public:
  explicit Timekeeper(const Plan& plan);

  // Any thread may call this.
  void test_finished(const TestResult& test);
  void finish() const;

 private:
  bool runs_the_suites_;
  TestTimes times_;
  std::map<std::string, Seconds> expected_;  // by id
  Seconds work_{};
  Seconds work_done_{};
  std::size_t tests_ = 0;
  std::size_t tests_done_ = 0;
  std::optional<Progress> progress_;
  std::mutex mutex_;
};

}  // namespace vpmu
