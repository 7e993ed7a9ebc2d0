// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/user_tolerances.hpp"

#include "harness/base/testing/support.hpp"
#include "harness/results/json.hpp"

namespace vpmu {
namespace {

std::vector<UserTolerance> sample_tolerances() {
  return load_tolerances(source_file("harness/results/samples/tolerances-1.toml"));
}

TEST(UserTolerances, HoldOnlyOnTheCpusThatTheyName) {
  const auto on_milan = tolerance_for(sample_tolerances(), {.family = 25, .model = 1});
  ASSERT_TRUE(on_milan);
  EXPECT_EQ(describe(*on_milan),
            "--tolerances allowed a skid of 40000 events, 100 more events in a count, 1000 more in "
            "a million. Its reason: Erratum 1292 overcounts.");
  EXPECT_EQ(tolerance_for(sample_tolerances(), {.cpu = "AMD Epyc 7763 64-Core"}), on_milan);
  EXPECT_FALSE(tolerance_for(sample_tolerances(), {.family = 25, .model = 17}));
}

TEST(UserTolerances, StayInTheResults) {
  const Results results{.host = {.tolerance = sample_tolerances().front()}};
  EXPECT_EQ(load_results(file_holding(results_to_json(results))).host, results.host);
}

TEST(UserTolerances, MistakesAreRefusedByName) {
  const std::string start = "format = 1\n[[tolerance]]\nhost_cpu = '*'\n";
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {"", "needs the line 'format = 1'"},
           {"format = 1", "has no [[tolerance]]"},
           {"format = 1\n[[issue]]", ":2: expected [[tolerance]]"},
           {start + "skid = 5", "needs 'host_cpu', 'reason'"},
           {start + "reason = 'r'", "'skid', 'extra_events' or 'extra_ppm'"},
           {start + "skid = 50_001", ":4: 'skid' must be a whole number from 0 to 50000"},
           {start + "extra_ppm = -1", "whole number"},
           {start + "extra_ppm = 1.5", "whole number"},
           {start + "extra_events = true", "whole number"},
           {start + "Skid = 5", "unknown key 'Skid'"}}) {
    EXPECT_THAT(refusal_of([&text = text] { load_tolerances(file_holding(text)); }),
                HasSubstr(words));
  }
}

}  // namespace
}  // namespace vpmu
