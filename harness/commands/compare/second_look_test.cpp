// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/compare/second_look.hpp"

#include "harness/base/testing/support.hpp"
#include "harness/results/host_results.hpp"

namespace vpmu::compare {
namespace {

Results run_with(Status status) {
  return {.complete = true, .tests = {{.id = "A.B", .status = status}}};
}

TEST(SecondLooks, AreAtFixesAndAtWhatMayBeTransientOnTheBase) {
  using enum Status;
  for (const auto& [base, series, on_base, on_series] : {std::tuple{pass, pass, 0U, 0U},
                                                         {pass, fail, 0, 0},
                                                         {known_fail, known_fail, 0, 0},
                                                         {known_fail, unexpected_pass, 1, 1},
                                                         {fail, pass, 1, 1},
                                                         {fail, fail, 1, 0},
                                                         {error, pass, 1, 0}}) {
    const Doubts doubts = doubts_about({"genoa", false, run_with(base), run_with(series)});
    EXPECT_EQ(doubts.of_base.size(), on_base) << name_of(base) << " -> " << name_of(series);
    EXPECT_EQ(doubts.of_series.size(), on_series) << name_of(base) << " -> " << name_of(series);
  }
}

TEST(SecondLooks, NeverFavourTheSeries) {
  using enum Status;
  for (const auto& [first, second, on_base, on_series] : {std::tuple{fail, pass, pass, fail},
                                                          {pass, fail, pass, fail},
                                                          {error, pass, pass, error},
                                                          {fail, error, error, fail}}) {
    Results base = run_with(first);
    Results series = run_with(first);
    take_second_run_of_base(base, run_with(second));
    take_second_run_of_series(series, run_with(second));
    EXPECT_EQ(base.tests.front().status, on_base);
    EXPECT_EQ(series.tests.front().status, on_series);
  }
}

TEST(SecondLooks, KeepAFailureOfTheBasesHostOnlyIfItComesAgain) {
  const Results warned{.complete = true, .tests = {{.id = shutdown_test, .status = Status::fail}}};
  Results base = warned;
  take_second_run_of_base(base, warned);
  EXPECT_EQ(base.count(Status::fail), 1);
  take_second_run_of_base(base, run_with(Status::pass));
  EXPECT_EQ(base.count(Status::fail), 0);
}

TEST(SecondLooks, LeaveOnlyASoundBaseInTheCache) {
  EXPECT_TRUE(is_worth_keeping(run_with(Status::known_fail)));
  EXPECT_FALSE(is_worth_keeping(run_with(Status::error)));
  Results failed = run_with(Status::fail);
  EXPECT_FALSE(is_worth_keeping(failed));
  failed.tests.front().known_issue = "It was last seen on an older kernel.";
  EXPECT_TRUE(is_worth_keeping(failed));
}

}  // namespace
}  // namespace vpmu::compare
