// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/series.hpp"

#include "harness/testing/support.hpp"

namespace vpmu {
namespace {

Results run_with(const std::vector<std::pair<const char*, Status>>& verdicts) {
  Results run{.complete = true};
  for (const auto& [id, status] : verdicts)
    run.tests.push_back(
        {.id = id, .status = status, .flaky = id == std::string("A.Flaky"), .command = "again"});
  return run;
}

TEST(SeriesVerdicts, NameEachChangeOnceWithItsHosts) {
  const Results base = run_with({{"A.Breaks", Status::pass},
                                 {"A.Flaky", Status::known_fail},
                                 {"A.Mends", Status::known_fail}});
  const Results series = run_with({{"A.Breaks", Status::fail},
                                   {"A.Flaky", Status::pass},
                                   {"A.Mends", Status::unexpected_pass}});
  const SeriesVerdict verdict = judge_series({"v1",
                                              {{"rome", false, base, series},
                                               {"genoa", false, base, base},
                                               {"genoa", true, base, series}}});
  EXPECT_TRUE(verdict.regressed);
  EXPECT_THAT(
      verdict.text,
      AllOf(HasSubstr("Broke:\n  A.Breaks: pass -> fail, on rome, genoa (mediated)\n"),
            HasSubstr("      again\n"),
            HasSubstr(
                "Fixed:\n  A.Mends: known-fail -> unexpected-pass, on rome, genoa (mediated)\n"),
            HasSubstr("Tests that it fixes: A.Mends.\nTests that it breaks: A.Breaks.\n")));
  EXPECT_FALSE(judge_series({"v1", {{"rome", false, series, series}}}).regressed);
}

TEST(SeriesVerdicts, AHostThatNoLongerRunsIsOneRegression) {
  const Results base = run_with({{"A.One", Status::pass}, {"A.Two", Status::pass}});
  const SeriesVerdict verdict = judge_series({"v1", {{"genoa", true, base, {}}}});
  EXPECT_TRUE(verdict.regressed);
  EXPECT_THAT(verdict.text, AllOf(HasSubstr("the mode is gone"), Not(HasSubstr("A.One"))));
}

}  // namespace
}  // namespace vpmu
