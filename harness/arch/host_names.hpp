// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "harness/results/known_issues.hpp"

namespace vpmu::arch {

// Returns the names of all architectures and PMU families, which known issues may use.
HostNames host_names();

}  // namespace vpmu::arch
