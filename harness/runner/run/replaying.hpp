// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "harness/runner/plan/request.hpp"

namespace vpmu {

// Runs `request.reproducer`, and prints what each step saw. With `beside_model`, a second column
// shows the bare model of the same vendor. The status is that of the first.
ExitStatus replay_and_show(const RunRequest& request, bool beside_model);

}  // namespace vpmu
