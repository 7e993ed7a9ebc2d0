// SPDX-License-Identifier: GPL-2.0-or-later
// These checks ensure that a resumed run is the run that was begun.
#pragma once

#include "harness/results/journal.hpp"
#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// Returns the options that the journal keeps, with the plan's choice where the request left one
// open. The hosts' records cover the other options.
RecordedOptions options_to_record(const RunRequest& request, const Plan& plan);

// The default stack, and the newest kernel of a series, may have changed since the run began. This
// gives the request those that the run had. Throws SetupError if the run's lab CPU is gone.
void take_defaults_of(const JournaledRun& earlier, RunRequest& request);

// Throws a SetupError that names the first difference between the two runs.
void require_same_options(const JournaledRun& earlier, const RecordedOptions& now,
                          const Plan& plan);

// Throws SetupError if the run, which is in `folder`, is complete.
void require_unfinished(const JournaledRun& earlier, const fs::path& folder);

}  // namespace vpmu
