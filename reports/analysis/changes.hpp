// SPDX-License-Identifier: GPL-2.0-or-later
// This file finds what changed from one run to another.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

// Changes are shown in the order of their kinds.
enum class ChangeKind {
  new_failure,
  returned_failure,
  other_failure,
  more_frequent,
  new_skip,
  not_run,
  lost_capability,
  weaker_evidence,  // This kind and all above it are regressions.
  not_judged,       // A regression may have gone unseen.
  new_known_failure,
  fix,
  newly_run,
  skipped,
  new_warning,
  drift,
  host,
};

struct Change {
  ChangeKind kind;
  std::string what;
  TestKey test{};  // The key is empty unless the change is about one test.
  std::string explanation{};

  [[nodiscard]] bool is_regression() const { return kind <= ChangeKind::weaker_evidence; }
};

// A name looks like "new-failure", and a heading like "New failures".
const char* name_of(ChangeKind kind);
const char* heading_for(ChangeKind kind);

// Returns the tests of `newer` that have a verdict in both runs. Only those tests are evidence that
// nothing changed.
std::vector<const TestResult*> judged_on_both_sides(const Results& older, const Results& newer);

// Returns the changes, sorted by kind. A measurement has drifted if it moved by more than
// `drift_percent`.
std::vector<Change> changes_between(const Results& older, const Results& newer,
                                    double drift_percent);

}  // namespace vpmu
