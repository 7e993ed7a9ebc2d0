// SPDX-License-Identifier: GPL-2.0-or-later
// This header has what the searches over kernels and over commits share: trying the two ends,
// choosing the number of runs, and printing the table of steps.
#pragma once

#include <functional>

#include "harness/commands/bisect/trial.hpp"

namespace vpmu::bisect {

struct RepeatPolicy {
  unsigned samples = 10;  // The test runs this many times on each end.
  double confidence = 0.99;
};

// Returns how many passes in a row it takes to trust all of `steps` verdicts, if `failing` is all
// that is known of the failure's rate.
unsigned runs_needed(const Trial& failing, unsigned steps, double confidence);

// Returns the runs that each step needs if both ends fail, at different rates. Each step is then
// assigned to the end whose rate fits it better.
unsigned runs_needed(const Trial& one_end, const Trial& other_end, unsigned steps,
                     double confidence);

// A side says whether a candidate behaves like the older end or like the newer one.
enum class Side { older, newer, unknown };

class Search {
 public:
  using Tester = std::function<Trial(const std::string& candidate, unsigned runs)>;
  using Printer = std::function<void(const std::string& line)>;

  using Namer = std::function<std::string(const std::string& candidate)>;

  // `name` is called only for candidates that have been tried.
  Search(Tester tester, Printer print, Namer name = std::identity())
      : tester_(std::move(tester)), print_(std::move(print)), name_(std::move(name)) {}

  // Tries both ends, and chooses the number of runs for a search among `suspects` candidates. If
  // the ends agree, it prints that and returns false. Throws SetupError if an end gives no verdict.
  bool compare_ends(const std::string& oldest, const std::string& newest, std::size_t suspects,
                    const RepeatPolicy& repeats);

  Side side_of(const std::string& candidate);

  // Prints the steps, and a last line that names each suspect that may be the first to differ from
  // the oldest. `kind` is the word for a suspect. All suspects but the last gave no verdict.
  // Returns whether there is exactly one.
  [[nodiscard]] bool conclude(std::string_view kind,
                              const std::vector<std::string>& suspects) const;

 private:
  struct TrialRow {
    std::string candidate;
    Trial trial;
    Seconds time;
  };
  // Prints every step, and the failure nearest to the change.
  void recapitulate() const;
  bool compare_rates(const Trial& older, const Trial& newer, unsigned steps, double confidence);
  Trial attempt(const std::string& candidate, unsigned runs);
  Trial attempt_end(const std::string& candidate, unsigned runs);

  Tester tester_;
  Printer print_;
  Namer name_;
  std::vector<TrialRow> rows_;
  unsigned runs_ = 1;
  bool newest_fails_ = true;  // This is also true if the newest only fails more often.
  // If both ends fail, this holds the trials of the older and the newer end.
  std::optional<std::pair<Trial, Trial>> failing_ends_;
  std::optional<bool> failure_is_a_death_;
};

}  // namespace vpmu::bisect
