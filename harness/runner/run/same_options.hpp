// SPDX-License-Identifier: GPL-2.0-or-later
// A resumed run must be the run that was asked for.
#pragma once

#include "harness/results/journal.hpp"
#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// Those that change which tests run or how they are judged. The hosts' records cover the rest.
RecordedOptions options_to_record(const RunRequest& request, const Plan& plan);

// The default stack and lab CPUs may have changed since the run began. Where the request names
// none, this gives it the run's.
void take_defaults_of(const JournaledRun& earlier, RunRequest& request);

// Throws a SetupError that names the first difference.
void require_same_options(const JournaledRun& earlier, const RunRequest& request, const Plan& plan);

}  // namespace vpmu
