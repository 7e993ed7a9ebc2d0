// SPDX-License-Identifier: GPL-2.0-or-later
// The processes that could be holding hardware counters.
#pragma once

#include <string>
#include <vector>

namespace vpmu::doctor {

struct PerfUsers {
  std::vector<std::string> names{};  // each with its pid. One with only software events is left out
  bool saw_all = true;               // if not, there may be more
};

PerfUsers find_perf_users();

}  // namespace vpmu::doctor
