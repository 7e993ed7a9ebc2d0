// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "harness/arch/x86/explore/traits.hpp"

namespace vpmu::explore {

// Returns a script for which `still_fails` holds, and in which no step can be removed or made
// plainer. `still_fails` is asked only about scripts that compile.
Script shrink(Script script, const Capabilities& pmu,
              const std::function<bool(const Script&)>& still_fails);

// Removes each group of settings from the shape that the failure does not need, and returns the
// traits of the groups that stay. `still_fails_with` is asked about each plainer shape. The result
// of the shrinking is the last shape that it accepted.
Traits shrink_shape(PmuShape shape, const std::function<bool(const PmuShape&)>& still_fails_with);

}  // namespace vpmu::explore
