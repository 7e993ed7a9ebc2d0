// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/timekeeper.hpp"

#include <fmt/core.h>

namespace vpmu {

Timekeeper::Timekeeper(const Subrun& subrun)
    : runs_the_suites_(subrun.jobs.front().source.is_the_suites()),
      times_(subrun.jobs.front().target) {
  if (!runs_the_suites_) return;
  for (const Job& job : subrun.jobs) {
    for (const TestInfo& test : job.tests()) {
      work_ += expected_[test.id()] = times_.expected(test) * job.settings.repeat;
      ++tests_;
    }
  }
  if (tests_ > 1 &&
      work_ / std::min<std::size_t>(subrun.hosts_at_once, subrun.jobs.size()) > 1min) {
    progress_.emplace("running the tests");
  }
}

void Timekeeper::test_finished(const TestResult& test) {
  const std::scoped_lock lock(mutex_);
  times_.note(test);
  work_done_ += expected_[test.id];
  ++tests_done_;
  if (progress_)
    progress_->update(fmt::format("{} of {}", tests_done_, tests_), work_done_ / work_);
}

void Timekeeper::finish() const {
  if (runs_the_suites_) times_.save();
}

}  // namespace vpmu
