// SPDX-License-Identifier: GPL-2.0-or-later
// What a PMU must have for a reproducer's steps to mean what they say. Elsewhere the test skips.
#pragma once

#include "harness/arch/x86/reproducer/reproducer.hpp"

namespace vpmu::exporting {

struct Needs {
  std::set<Feature> features{};
  unsigned general_counters = 0;
  unsigned fixed_counters = 0;
  std::optional<unsigned> most_general_counters{};  // if a step expects the next one to be absent
  bool core_counters = false;
  bool full_width_writes = false;
  bool forced_emulation = false;
};

Needs needs_of(const Reproducer& reproducer);

}  // namespace vpmu::exporting
