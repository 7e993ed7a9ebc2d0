// SPDX-License-Identifier: GPL-2.0-or-later
// A transient failure on the base must neither read as a fix, nor hide that the series breaks the
// same test. So the tests in doubt run a second time.
#pragma once

#include <set>

#include "harness/results/series_results.hpp"

namespace vpmu::compare {

// These sets hold the ids of the tests to run again on each side.
struct Doubts {
  std::set<std::string> of_base;
  std::set<std::string> of_series;
};
Doubts doubts_about(const SeriesResults::OfHost& host);

// A test counts as failing on the base only if it failed there both times, and as passing on the
// series only if it passed there both times. So a second run never takes a regression back.
void take_second_run_of_base(Results& base, const Results& again);
void take_second_run_of_series(Results& series, const Results& again);

// Returns whether the base's results may be cached, which requires that none could be transient.
bool is_worth_keeping(const Results& base);

}  // namespace vpmu::compare
