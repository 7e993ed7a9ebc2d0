// SPDX-License-Identifier: GPL-2.0-or-later
// A reproducer is read for the default PMU when there is no guest to ask.
#pragma once

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/arch/x86/pmu/shape.hpp"

namespace vpmu {

// Returns what a guest of that shape has on the lab's default CPU of the vendor.
Capabilities default_pmu(Vendor vendor, const PmuShape& shape = {});

}  // namespace vpmu
