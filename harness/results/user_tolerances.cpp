// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/user_tolerances.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"

namespace vpmu {

std::optional<UserTolerance> tolerance_for(const std::vector<UserTolerance>& all,
                                           const HostInfo& host) {
  for (const UserTolerance& tolerance : all) {
    for (const std::string& glob : tolerance.host_cpu) {
      if (host.has_cpu(glob)) return tolerance;
    }
  }
  return std::nullopt;
}

std::string describe(const UserTolerance& tolerance) {
  std::vector<std::string> bounds;
  if (tolerance.skid) bounds.push_back(fmt::format("a skid of {} events", *tolerance.skid));
  if (tolerance.extra_events > 0)
    bounds.push_back(fmt::format("{} more events in a count", tolerance.extra_events));
  if (tolerance.extra_ppm > 0)
    bounds.push_back(fmt::format("{} more in a million", tolerance.extra_ppm));
  return fmt::format("--tolerances allowed {}. Its reason: {}", joined(bounds, ", "),
                     tolerance.reason);
}

}  // namespace vpmu
