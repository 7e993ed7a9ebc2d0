// SPDX-License-Identifier: GPL-2.0-or-later
// What changed from one run to another.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

struct Change {
  // In the order shown.
  enum class Kind {
    new_failure,
    returned_failure,
    other_failure,
    more_frequent,
    new_skip,
    not_run,
    lost_capability,
    weaker_evidence,  // the last that is a regression
    not_judged,       // so a regression may have gone unseen
    new_known_failure,
    fix,
    newly_run,
    skipped,
    new_warning,
    drift,
    host,
  };

  Kind kind;
  std::string what;
  TestKey test{};  // if it is about one
  std::string explanation{};

  [[nodiscard]] bool is_regression() const { return kind <= Kind::weaker_evidence; }
};

// Such as "new-failure", and "New failures".
const char* name_of(Change::Kind kind);
const char* heading_for(Change::Kind kind);

// The tests of `newer` that have a verdict in both runs. Nothing else is evidence of "no change".
std::vector<const TestResult*> judged_on_both_sides(const Results& older, const Results& newer);

// By kind. A measurement has drifted if it moved by more than `drift_percent`.
std::vector<Change> changes_between(const Results& older, const Results& newer,
                                    double drift_percent);

}  // namespace vpmu
