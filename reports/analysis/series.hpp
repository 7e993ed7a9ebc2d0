// SPDX-License-Identifier: GPL-2.0-or-later
// This file says what a patch series broke and fixed, for its author and for a cover letter.
#pragma once

#include "harness/results/series_results.hpp"

namespace vpmu {

struct SeriesVerdict {
  // The status is a success only if nothing broke and all that could have broken was judged.
  ExitStatus status;
  std::string text;
};

SeriesVerdict judge_series(const SeriesResults& results);

}  // namespace vpmu
