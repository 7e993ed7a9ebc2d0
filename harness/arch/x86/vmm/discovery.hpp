// SPDX-License-Identifier: GPL-2.0-or-later
// This header lists the CPUID leaves that the first program of each x86 guest reads.
#pragma once

#include <vector>

#include "harness/arch/x86/pmu/cpuid.hpp"

namespace vpmu {

std::vector<CpuidQuery> discovery_queries();

}  // namespace vpmu
