// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/results/failure_rate.hpp"

namespace vpmu::bisect {
namespace {

double rate_of(const Trial& trial) { return (trial.failures + 1.0) / (trial.runs + 2.0); }

double log_likelihood(const Trial& trial, double rate) {
  return trial.failures * std::log(rate) + (trial.runs - trial.failures) * std::log1p(-rate);
}

}  // namespace

// This uses Laplace's rule of succession: after f failures in n runs, the next run passes with the
// chance (n - f + 1) / (n + 2). Unlike f / n, that allows for a rate that the samples overstated.
unsigned runs_needed(const Trial& failing, unsigned steps, double confidence) {
  const double risk_allowed = (1 - confidence) / std::max(steps, 1U);
  unsigned runs = 0;
  for (double all_pass = 1; all_pass > risk_allowed && runs < max_repeats; ++runs) {
    all_pass *= (failing.runs - failing.failures + runs + 1.0) / (failing.runs + runs + 2.0);
  }
  return std::max(runs, 1U);
}

// With each run, the chance of taking one rate for the other shrinks by their Bhattacharyya
// coefficient.
unsigned runs_needed(const Trial& one_end, const Trial& other_end, unsigned steps,
                     double confidence) {
  const double one = rate_of(one_end);
  const double other = rate_of(other_end);
  const double overlap = std::sqrt(one * other) + std::sqrt((1 - one) * (1 - other));
  const double runs =
      std::ceil(std::log((1 - confidence) / std::max(steps, 1U)) / std::log(overlap));
  return static_cast<unsigned>(std::clamp<double>(runs, 1, max_repeats));
}

Trial Search::attempt(const std::string& candidate, unsigned runs) {
  const Clock::time_point started = Clock::now();
  Trial trial = tester_(candidate, runs);
  if (trial.verdict == Verdict::fail && failure_is_a_death_.value_or(trial.died) != trial.died) {
    trial = {.detail = "another failure: " + last_lines(trial.detail, 1)};
  }
  rows_.push_back({name_(candidate), trial, Clock::now() - started});
  say(fmt::format("step {}: {}: {}", rows_.size(), rows_.back().candidate, to_text(trial)));
  return trial;
}

Trial Search::attempt_end(const std::string& candidate, unsigned runs) {
  Trial trial = attempt(candidate, runs);
  if (trial.verdict != Verdict::skip) return trial;
  throw SetupError("both ends need a verdict, and {} gives none: {}", name_(candidate),
                   trial.detail);
}

bool Search::compare_rates(const Trial& older, const Trial& newer, unsigned steps,
                           double confidence) {
  const auto rises = [&](const Trial& from, const Trial& to) {
    return has_become_more_frequent({from.failures, from.runs}, {to.failures, to.runs},
                                    1 - confidence);
  };
  newest_fails_ = rises(older, newer);
  if (!newest_fails_ && !rises(newer, older)) return false;
  failing_ends_ = {older, newer};
  runs_ = runs_needed(older, newer, steps, confidence);
  print_(fmt::format(
      "The test failed {} of {} runs on the older end, and {} of {} on the newer. For {:g}% "
      "confidence, each step runs it {} times.",
      older.failures, older.runs, newer.failures, newer.runs, 100 * confidence, runs_));
  return true;
}

bool Search::compare_ends(const std::string& oldest, const std::string& newest,
                          std::size_t suspects, const RepeatPolicy& repeats) {
  Trial older = attempt_end(oldest, repeats.samples);
  Trial newer = attempt_end(newest, repeats.samples);
  newest_fails_ = newer.verdict == Verdict::fail;
  // One end counts as a step too.
  const auto steps = static_cast<unsigned>(std::bit_width(suspects - 1)) + 1;
  if (older.verdict != newer.verdict) {
    const Trial failing = newest_fails_ ? newer : older;
    failure_is_a_death_ = failing.died;
    runs_ = runs_needed(failing, steps, repeats.confidence);
    print_(fmt::format(
        "The test failed {} of {} runs on {}. For {:g}% confidence, each step runs it {} times.",
        failing.failures, failing.runs, name_(newest_fails_ ? newest : oldest),
        100 * repeats.confidence, runs_));
    // The passing end may have passed by chance, so it needs as many runs as any other step.
    if (runs_ > repeats.samples) {
      (newest_fails_ ? older : newer) = attempt_end(newest_fails_ ? oldest : newest, runs_);
    }
  }
  if (older.verdict != newer.verdict) return true;
  if (newer.verdict == Verdict::fail && compare_rates(older, newer, steps, repeats.confidence))
    return true;
  recapitulate();
  print_(
      newer.verdict == Verdict::fail
          ? "Both ends fail, so there is no change to find. For a change of rate, raise --samples."
          : "Both ends pass, so there is no change to find. For a rare failure, raise --samples.");
  return false;
}

Side Search::side_of(const std::string& candidate) {
  const Trial trial = attempt(candidate, runs_);
  if (trial.verdict == Verdict::skip) return Side::unknown;
  const bool is_like_the_newer = failing_ends_
                                     ? log_likelihood(trial, rate_of(failing_ends_->second)) >
                                           log_likelihood(trial, rate_of(failing_ends_->first))
                                     : (trial.verdict == Verdict::fail) == newest_fails_;
  return is_like_the_newer ? Side::newer : Side::older;
}

bool Search::conclude(std::string_view kind, const std::vector<std::string>& suspects) const {
  recapitulate();
  std::vector<std::string> names;
  std::ranges::transform(suspects, std::back_inserter(names), name_);
  const char* change = newest_fails_ ? "fails" : "passes";
  if (failing_ends_) change = newest_fails_ ? "fails more often" : "fails less often";
  std::string others;
  if (names.size() > 1) {
    others = fmt::format("{}, which gave no verdict, or ",
                         fmt::join(names.begin(), names.end() - 1, " or "));
  }
  print_(fmt::format("The first {} that {} is {}{}", kind, change, others, names.back()));
  return names.size() == 1;
}

void Search::recapitulate() const {
  std::size_t width = 0;
  std::string failure;
  for (const TrialRow& row : rows_) {
    width = std::max(width, row.candidate.size());
    if (row.trial.verdict == Verdict::fail) failure = row.trial.detail;
  }
  print_(fmt::format("\nStep  {:<{}}  Seconds  Result (emulated)", "Kernel", width));
  for (unsigned step = 0; const TrialRow& row : rows_) {
    print_(fmt::format("{:>4}  {:<{}}  {:>7.0f}  {}", ++step, row.candidate, width,
                       row.time.count(), to_text(row.trial)));
  }
  if (!failure.empty()) print_("\nThe failure:");
  for (const std::string& line : split(failure, '\n')) print_("    " + line);
  print_("");
}

}  // namespace vpmu::bisect
