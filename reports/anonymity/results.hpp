// SPDX-License-Identifier: GPL-2.0-or-later
// This file anonymizes results, so that they may be shown to strangers.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu::anonymity {

// Takes out login names, host names, the environment and the user's folders. This depends only on
// the results, so it works as well on those of another machine, user or release.
Results anonymous_results(Results run);

// Someone who builds a kernel for one machine may end its release with that machine's name. This
// returns the release with "HOST" in that place. `build` is the output of `uname -v`.
std::string anonymous_release(const std::string& release, const std::string& build,
                              const std::string& hostname);

}  // namespace vpmu::anonymity
