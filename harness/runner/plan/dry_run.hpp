// SPDX-License-Identifier: GPL-2.0-or-later
// A plan as `run --dry-run` prints it.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// The hosts that would boot, how many tests each would get, and what would be fetched first.
// This looks into the cache, and fetches nothing.
std::string describe(const Plan& plan);

}  // namespace vpmu
