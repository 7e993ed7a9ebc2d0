// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "harness/runner/plan/request.hpp"

namespace vpmu {

// Carries out `request.exploration`, leaves a reproducer for each kind of difference in
// `request.out`, and prints them by known issue. Only one that no issue knows is a failure.
ExitStatus explore_and_record(const RunRequest& request);

}  // namespace vpmu
