// SPDX-License-Identifier: GPL-2.0-or-later
// What can be wrong with a request, apart from its choice of tests and CPU models.
#pragma once

#include "harness/runner/plan/job.hpp"
#include "harness/runner/plan/request.hpp"

namespace vpmu {

// Throws SetupError for an option that does not suit `target`, or a file that is missing or
// damaged.
void check_request(const RunRequest& request, Target target);

// Throws SetupError for the other vendor's KVM module, unless that vendor's lab runs too.
void require_every_module_loaded(const RunRequest& request, const std::vector<Job>& jobs);

}  // namespace vpmu
