// SPDX-License-Identifier: GPL-2.0-or-later
// This file describes a plan for `run --dry-run`.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// Returns a text that says which hosts would boot, how many tests each would get, and what would
// be fetched first. It looks into the cache, and fetches nothing.
std::string describe(const Plan& plan);

}  // namespace vpmu
