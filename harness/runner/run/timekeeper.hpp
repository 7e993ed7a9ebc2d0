// SPDX-License-Identifier: GPL-2.0-or-later
// This class shows the progress of a long run in the lab, and stores the tests' times for the next
// run.
#pragma once

#include <mutex>

#include "harness/base/progress.hpp"
#include "harness/runner/plan/plan.hpp"
#include "harness/runner/plan/test_times.hpp"

namespace vpmu {

class Timekeeper {
 public:
  explicit Timekeeper(const Subrun& subrun);

  // Any thread may call this.
  void test_finished(const TestResult& test);
  void finish() const;

 private:
  bool runs_the_suites_;
  TestTimes times_;
  // The key is the test's id.
  std::map<std::string, Seconds> expected_;
  Seconds work_{};
  Seconds work_done_{};
  std::size_t tests_ = 0;
  std::size_t tests_done_ = 0;
  std::optional<Progress> progress_;
  std::mutex mutex_;
};

}  // namespace vpmu
