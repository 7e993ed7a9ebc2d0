// SPDX-License-Identifier: GPL-2.0-or-later
// How long each test took when it last ran in a lab. This only spreads the work over the cores, so
// a record that is missing or damaged is no error.
#pragma once

#include <map>

#include "harness/base/wait.hpp"
#include "harness/runner/fixture/catalogue.hpp"
#include "harness/runner/plan/target.hpp"

namespace vpmu {

class TestTimes {
 public:
  explicit TestTimes(Target target);

  // For one run of each. A test that has never run is given a time that is usual in its area.
  [[nodiscard]] Seconds expected(const TestInfo& test) const;
  [[nodiscard]] Seconds expected(const std::vector<TestInfo>& tests) const;

  // Cuts `tests` into the fewest parts of about equal length that each take about `limit` at most.
  // A topic's tests share guests and experiments, so they stay together.
  [[nodiscard]] std::vector<std::vector<TestInfo>> split(const std::vector<TestInfo>& tests,
                                                         Seconds limit) const;

  void note(const TestResult& result);
  void save() const;

 private:
  Target target_;
  std::map<std::string, double> seconds_;  // by id
};

}  // namespace vpmu
