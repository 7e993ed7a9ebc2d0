// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/series.hpp"

#include "harness/base/testing/support.hpp"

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
  EXPECT_EQ(verdict.status, ExitStatus::failure);
  EXPECT_THAT(
      verdict.text,
      AllOf(HasSubstr("Broke:\n  A.Breaks: pass -> fail, on rome, genoa (mediated)\n"),
            HasSubstr("      again\n"),
            HasSubstr(
                "Fixed:\n  A.Mends: known-fail -> unexpected-pass, on rome, genoa (mediated)\n"),
            HasSubstr("Tests that it fixes: A.Mends.\nTests that it breaks: A.Breaks.\n")));
  EXPECT_EQ(judge_series({"v1", {{"rome", false, series, series}}}).status, ExitStatus::success);
}

TEST(SeriesVerdicts, ClaimNothingWithoutEvidence) {
  const Results skipped = run_with({{"A.One", Status::skip}});
  const Results passed = run_with({{"A.One", Status::pass}});
  const Results erred = run_with({{"A.One", Status::pass}, {"A.Two", Status::error}});
  for (const auto& [results, why] : std::vector<std::pair<SeriesResults, const char*>>{
           {{"v1", {}, {{"rome", false, "it is the same"}}}, "on rome: it is the same"},
           {{"v1", {{"rome", false, skipped, skipped}}}, "no test got a verdict on both sides"},
           {{"v1", {{"rome", false, erred, erred}}}, "Not judged:\n  A.Two: error -> error"},
           {{"v1", {{"rome", false, passed, passed}}, {{"rome", true, "unknown", true}}},
            "on rome (mediated): unknown"}}) {
    const SeriesVerdict verdict = judge_series(results);
    EXPECT_EQ(verdict.status, ExitStatus::all_skipped);
    EXPECT_THAT(verdict.text, AllOf(HasSubstr(why), Not(HasSubstr("Broke")),
                                    Not(HasSubstr("Tests that it breaks"))));
  }
  const SeriesVerdict one_of_two =
      judge_series({"v1", {{"rome", false, skipped, skipped}, {"genoa", false, passed, passed}}});
  EXPECT_EQ(one_of_two.status, ExitStatus::success);
  EXPECT_THAT(in_one_line(one_of_two.text), HasSubstr("not on hardware: genoa."));
}

TEST(SeriesVerdicts, AHostThatNoLongerRunsIsOneRegression) {
  const Results base = run_with({{"A.One", Status::pass}, {"A.Two", Status::pass}});
  const SeriesVerdict verdict = judge_series({"v1", {{"genoa", true, base, {}}}});
  EXPECT_EQ(verdict.status, ExitStatus::failure);
  EXPECT_THAT(verdict.text, AllOf(HasSubstr("the mode is gone"), Not(HasSubstr("A.One"))));
}

}  // namespace
}  // namespace vpmu
