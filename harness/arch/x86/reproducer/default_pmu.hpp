// SPDX-License-Identifier: GPL-2.0-or-later
// The PMU that a reproducer is read for when no guest is there to ask.
#pragma once

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/arch/x86/pmu/shape.hpp"

namespace vpmu {

// Returns what a guest of that shape has on the lab's default CPU of the vendor.
Capabilities default_pmu(Vendor vendor, const PmuShape& shape = {});

}  // namespace vpmu
