// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/reproduction.hpp"

#include "harness/testing/support.hpp"

namespace vpmu {
namespace {

// Returns the history of a guest that read one register twice, and saw `raw` both times.
Guest::History two_readings_of(Msr msr, const protocol::Observation& raw) {
  const Program program = Program().read(msr).read(msr);
  Guest::History history;
  history.finished.emplace_back(program, compile(program, 0), protocol::Report{},
                                std::array{raw, raw});
  return history;
}

TEST(Transcripts, AComparisonOfTwoCountsIsNotTakenForANumber) {
  for (const auto& [msr, left_out] :
       {std::pair{amd::core_counter(0), 1U}, {amd::core_selector(0), 0U}}) {
    const Guest::History history = two_readings_of(msr, {1003, 0, 0, 0, 0});
    Claims claims;
    claims.checks = 1;
    claims.of_readings[history.finished[0].last().serial] = Expectation::between(1003, 1003);
    EXPECT_EQ(transcript_of(history, claims).checks_left_out, left_out) << name_of(msr);
  }
}

TEST(Transcripts, ATestThatEndedEarlyIsNotWhole) {
  Guest::History died = two_readings_of(amd::core_counter(0), {});
  EXPECT_EQ(transcript_of(died, {}).checks_left_out, 0);
  died.unfinished = Program().die(Death::hang);
  EXPECT_EQ(transcript_of(died, {}).checks_left_out, 1);

  const Guest::History faulted =
      two_readings_of(amd::core_counter(0), {0, 0, 0, 0, protocol::faulted + general_protection});
  EXPECT_EQ(transcript_of(faulted, {}).checks_left_out, 1);
}

}  // namespace
}  // namespace vpmu
