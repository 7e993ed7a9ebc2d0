// SPDX-License-Identifier: GPL-2.0-or-later
// Results that were edited, merged by hand or damaged must not be reported as if a run gave them.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

// Throws std::invalid_argument, naming the first thing that no run could have written.
void validate(const Results& results);

}  // namespace vpmu
