// SPDX-License-Identifier: GPL-2.0-or-later
// The checks that suites make. Each failure shows what was observed, expected and allowed.
#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "harness/reproducer/expectation.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// Those of the checks since the last call, cut to the first few right and the first few wrong.
// A test that leaves none is an error.
std::vector<Finding> take_findings();
void keep_finding(Finding finding);
bool has_found_a_fault();

std::string to_text(const Finding& finding);

// A matcher knows the numbers of a failed check, and GoogleTest then learns its place and the
// test's note. The matcher leaves its half here, for the code that receives GoogleTest's report.
struct ExplainedCheck {
  Failure failure;
  std::string explanation;  // as it stands in GoogleTest's message, just before the note
};
void keep_explained_check(const Finding& finding, std::string step, std::string complaint);
std::optional<ExplainedCheck> take_explained_check();

// What the checks since the last call expected, for a reproducer.
struct Claims {
  using OfReadings = std::map<Reading::Serial, Expectation>;
  struct OfNumber {
    std::uint64_t number;
    Expectation expected;
    Reading::Serial made_at;
  };
  OfReadings of_readings;
  std::vector<OfNumber> unmet_of_numbers;
  std::size_t checks = 0;  // of any kind
};
Claims take_claims();

template <typename T>
class Check {
 public:
  using is_gtest_matcher = void;
  using Judge = std::function<Finding(const T&)>;

  Check(std::string claim, Judge judge) : claim_(std::move(claim)), judge_(std::move(judge)) {}

  // NOLINTBEGIN(readability-identifier-naming): GoogleMock's names
  bool MatchAndExplain(const T& value, std::ostream* out) const {
    const Finding finding = judge_(value);
    // GoogleMock asks a second time, with a stream, to have a failure explained.
    if (out == nullptr) keep_finding(finding);
    if (out == nullptr || finding.right) return finding.right;
    *out << to_text(finding);
    if constexpr (std::is_same_v<T, Reading>) {
      keep_explained_check(finding, to_text(value.step), "");
    } else {
      const bool is_text = std::is_same_v<T, std::string>;
      keep_explained_check(finding, "", is_text ? testing::PrintToString(value) : "");
    }
    return false;
  }
  void DescribeTo(std::ostream* out) const { *out << claim_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not: " << claim_; }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::string claim_;
  Judge judge_;
};

// NOLINTBEGIN(readability-identifier-naming): named as matchers are

// For a reading of a counter: it holds what the programs so far have retired, within the
// tolerance table. These throw if the program cannot bear the claim out, so that a slip in a
// test shows as an error and not as a pass.
Check<Reading> CountedExactly();
Check<Reading> CountedNothing();
Check<Reading> FollowsItsProgram();   // either of those two
Check<Reading> CountedAtLeastThat();  // where the agent's own code was counted too

Check<Reading> Reads(std::uint64_t value);
Check<Reading> HasBits(std::uint64_t mask, std::uint64_t bits);
Check<Reading> HasBitsSet(std::uint64_t bits);
Check<Reading> HasBitsClear(std::uint64_t bits);
Check<Reading> Faults();
Check<Reading> DoesNotFault();

// For a count_pmis() step.
Check<Reading> SawPmis(std::uint64_t count);

// For plain numbers.
Check<std::uint64_t> Is(std::uint64_t expected);
Check<std::uint64_t> IsWithin(const Estimate& estimate);
Check<std::uint64_t> IsAtLeast(std::uint64_t low);
Check<std::uint64_t> IsBetween(std::uint64_t low, std::uint64_t high);

// Matches an empty string. Use it for a check that returns its complaint as text.
Check<std::string> IsNoComplaint();

// NOLINTEND(readability-identifier-naming)

}  // namespace vpmu
