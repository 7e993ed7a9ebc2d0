// SPDX-License-Identifier: GPL-2.0-or-later
// These checks find what is wrong with a request, apart from its choice of tests and CPU models.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// Throws SetupError for options that do not suit `target` or each other, and for a file that is
// missing or damaged.
void check_request(const RunRequest& request, const Target& target);

// Throws SetupError for a module that no lab host loads, such as another PMU family's KVM module.
void require_every_module_loaded(const std::vector<fs::path>& modules, const Plan& plan);

}  // namespace vpmu
