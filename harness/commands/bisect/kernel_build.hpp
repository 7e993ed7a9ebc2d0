// SPDX-License-Identifier: GPL-2.0-or-later
// This file carries out one step of a search through git, by building the kernel and trying it in
// the lab.
#pragma once

#include "harness/commands/bisect/commits.hpp"

namespace vpmu::bisect {

// Identifies the test and all that its kernels are built with.
Question question_for(const BisectRequest& bisection, const kbuild::Recipe& recipe,
                      const std::vector<fs::path>& patches);

// A commit that does not build is skipped, and its build log goes to `logs`. Otherwise the lab
// host's console goes there.
Trial build_and_try(const BisectRequest& bisection, const Checkout& checkout,
                    const kbuild::Recipe& recipe, const fs::path& logs, unsigned runs);

}  // namespace vpmu::bisect
