// SPDX-License-Identifier: GPL-2.0-or-later
// Random programs over the architectural PMU registers.
#pragma once

#include <random>

#include "harness/arch/x86/explore/traits.hpp"

namespace vpmu::explore {

using Random = std::mt19937_64;

// Only instructions and branches come near an overflow. It uses at most `free_counters` general
// counters, sets no reserved bit, and has no trait but those allowed. Its lines expect nothing yet.
Script random_script(Random& random, const Capabilities& pmu, unsigned free_counters,
                     const Traits& allowed);

// A PMU within `whole`, with at least one general counter. Empty unless a trait allows one.
PmuShape random_shape(Random& random, const Capabilities& whole, const Traits& allowed);

// Whether all that PEBS reads from memory has been set before the script turns it on or looks.
bool prepares_its_pebs(const Script& script);

}  // namespace vpmu::explore
