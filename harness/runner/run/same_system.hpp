// SPDX-License-Identifier: GPL-2.0-or-later
// After a crash, a host may come back with another kernel. One result file must not mix the two.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

// Throws a SetupError that names the first difference which could change a verdict.
void require_same_system(const HostInfo& before, const HostInfo& now);

}  // namespace vpmu
