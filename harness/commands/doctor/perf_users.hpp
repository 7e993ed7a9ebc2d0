// SPDX-License-Identifier: GPL-2.0-or-later
// This header finds the processes that could be holding hardware counters.
#pragma once

#include <string>
#include <vector>

namespace vpmu::doctor {

struct PerfUsers {
  // Each name includes its pid. A process that has only software events is left out.
  std::vector<std::string> names{};
  bool saw_all = true;  // This is false if some processes could not be inspected.
};

PerfUsers find_perf_users();

}  // namespace vpmu::doctor
