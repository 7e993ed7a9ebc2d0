// SPDX-License-Identifier: GPL-2.0-or-later
// What `expect count` comes to in a test that has no harness to ask.
#pragma once

#include "harness/reproducer/reproducer.hpp"

namespace vpmu::exporting {

// For each line of each script. The bounds hold on any CPU of the vendor, and allow for the
// instructions that a compiler puts between two steps. It puts no branch there.
std::vector<std::vector<std::optional<ExpectedCount>>> counts_in(const Reproducer& reproducer);

}  // namespace vpmu::exporting
