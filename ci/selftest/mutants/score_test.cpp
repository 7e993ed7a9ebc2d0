// SPDX-License-Identifier: GPL-2.0-or-later
#include "ci/selftest/mutants/score.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::mutants {
namespace {

TEST(Mutants, AnInterruptedCampaignLosesNothingOfItsScore) {
  const News surveyed{News::Kind::surveyed, {"Counting.Branches"}, "", {{1, 255}}, 0.5};
  const Score saved{.possible = 9,
                    .drawn = {{.id = "pmu.c:3.1"}, {.id = "pmu.c:4.2", .site = 7, .after = "a--"}},
                    .caught = {{1, {"genoa", "Counting.Branches", "observed 0"}}},
                    .surveys = {{"genoa", {{0}, {surveyed}}}},
                    .finished = {{"genoa, each alone", {0, 1}}}};
  const fs::path folder = make_scratch_folder("campaign");
  save_score(saved, folder);
  save_surveys(saved, folder);

  const Score loaded = load_score(folder);
  EXPECT_EQ(loaded.possible, 9);
  EXPECT_EQ(loaded.drawn.at(1).after, "a--");
  EXPECT_EQ(loaded.caught.at(1).failure, "observed 0");
  EXPECT_TRUE(loaded.finished == saved.finished);
  EXPECT_TRUE(loaded.surveys.at("genoa").reached_at_load.contains(0));
  EXPECT_EQ(loaded.surveys.at("genoa").tests.at(0).reached.at(1), 255);
}

}  // namespace
}  // namespace vpmu::mutants
