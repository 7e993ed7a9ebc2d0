// SPDX-License-Identifier: GPL-2.0-or-later
// The words with which one reproducer serves both vendors.
#pragma once

#include "harness/reproducer/reproducer.hpp"

namespace vpmu {

// What a word such as "counter0" or "branches+0x430000" is on this PMU. Any other word stays as it
// is. Adds to `needs`, and throws std::invalid_argument for an event that the vendor lacks.
std::string for_this_pmu(const std::string& word, const Capabilities& pmu,
                         std::set<Feature>& needs);

}  // namespace vpmu
