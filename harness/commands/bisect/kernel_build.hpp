// SPDX-License-Identifier: GPL-2.0-or-later
// A step of a search through git: build the kernel, and try it in the lab.
#pragma once

#include "harness/commands/bisect/commits.hpp"

namespace vpmu::bisect {

// Identifies the test and all that its kernels are built with.
std::string question_for(const BisectRequest& bisection, const kbuild::Recipe& recipe,
                         const std::vector<fs::path>& patches);

// A commit that gives no kernel is skipped. Its log, or else its console, goes to `logs`.
Trial build_and_try(const BisectRequest& bisection, const Checkout& checkout,
                    const kbuild::Recipe& recipe, const fs::path& logs, unsigned runs);

}  // namespace vpmu::bisect
