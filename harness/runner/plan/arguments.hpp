// SPDX-License-Identifier: GPL-2.0-or-later
// A request as a command line again.
#pragma once

#include "harness/runner/plan/request.hpp"

namespace vpmu {

// The options of `run` that decide where and how a test runs, but not which tests do.
std::vector<std::string> setup_arguments(const RunRequest& request);

// Those, and the choice of tests, guest CPUs and known issues.
std::vector<std::string> run_arguments(const RunRequest& request);

}  // namespace vpmu
