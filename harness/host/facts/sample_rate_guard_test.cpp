// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/facts/sample_rate_guard.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::host {
namespace {

TEST(SampleRates, AreRaisedAgainAndNeverLowered) {
  const fs::path file = file_holding("100000\n");
  for (const auto& [meanwhile, afterwards] :
       {std::pair{"4000\n", "100000\n"}, {"200000\n", "200000\n"}}) {
    {
      const SampleRateGuard guard(file);
      write_file(file, meanwhile);
    }
    EXPECT_EQ(read_file(file), afterwards);
  }
}

TEST(SampleRates, ThatCannotBeRaisedGiveTheCommandThatDoes) {
  const fs::path file = file_holding("100000\n");
  perf::SampleRateKeeper keeper(file);
  fs::remove(file);
  fs::create_symlink("/dev/full", file);  // Not even root can write to /dev/full.
  EXPECT_THAT(keeper.restore().value_or(""),
              HasSubstr("sysctl kernel.perf_event_max_sample_rate=100000"));
}

}  // namespace
}  // namespace vpmu::host
