// SPDX-License-Identifier: GPL-2.0-or-later
// What searches over kernels and over commits share: the two ends, the repeats, and the table.
#pragma once

#include <functional>

#include "harness/commands/bisect/trial.hpp"

namespace vpmu::bisect {

struct RepeatPolicy {
  unsigned samples = 10;  // runs on each end
  double confidence = 0.99;
};

// How many passes in a row it takes to trust all of `steps` verdicts, if `failing` is all that is
// known of the failure's rate.
unsigned runs_needed(const Trial& failing, unsigned steps, double confidence);

// The same where both ends fail, at different rates, and a step goes to the end that it is more
// like.
unsigned runs_needed(const Trial& one_end, const Trial& other_end, unsigned steps,
                     double confidence);

// Whether a candidate behaves as the older end does, or as the newer.
enum class Side { older, newer, unknown };

class Search {
 public:
  using Tester = std::function<Trial(const std::string& candidate, unsigned runs)>;
  using Printer = std::function<void(const std::string& line)>;

  using Namer = std::function<std::string(const std::string& candidate)>;

  // `name` is asked only for candidates that have been tried.
  Search(Tester tester, Printer print, Namer name = std::identity())
      : tester_(std::move(tester)), print_(std::move(print)), name_(std::move(name)) {}

  // Tries both ends, and settles the repeats for a search among `suspects`. Returns false, having
  // said so, if they agree. Throws SetupError if one gives no verdict.
  bool compare_ends(const std::string& oldest, const std::string& newest, std::size_t suspects,
                    const RepeatPolicy& repeats);

  Side side_of(const std::string& candidate);

  // Prints the steps, and a last line that names each `kind` that may be the first to differ from
  // the oldest. All but the last of them gave no verdict. Returns whether there is just one.
  [[nodiscard]] bool conclude(std::string_view kind,
                              const std::vector<std::string>& suspects) const;

 private:
  struct Row {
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
  std::vector<Row> rows_;
  unsigned runs_ = 1;
  bool newest_fails_ = true;                             // or fails more often
  std::optional<std::pair<Trial, Trial>> failing_ends_;  // the older and the newer, if both fail
  std::optional<bool> failure_is_a_death_;
};

}  // namespace vpmu::bisect
