// SPDX-License-Identifier: GPL-2.0-or-later
// Runs tests under GoogleTest, and notes what happens in each.
#pragma once

#include "harness/runner/plan/job.hpp"

namespace vpmu {

// A CI job's settings for sharding are meant for other programs. GoogleTest reads them only from
// the environment, so call this before any thread starts.
void ignore_googletest_sharding();

// One session runs at a time.
void run_session(const Platform& platform, const Job& job, Listener& listener);

}  // namespace vpmu
