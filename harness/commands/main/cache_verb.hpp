// SPDX-License-Identifier: GPL-2.0-or-later
// The verb `cache`, and what every other verb does for the cache.
#pragma once

#include "harness/commands/main/verbs.hpp"

namespace vpmu::cli {

Action define_cache(CLI::App& verb);

// Runs the verb's action, and then prunes the cache if the action has used it. Meanwhile it holds
// each entry that has a file which the command line names.
int run_within_cache_limit(const CLI::App& verb, const Action& action);

}  // namespace vpmu::cli
