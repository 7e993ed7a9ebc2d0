// SPDX-License-Identifier: GPL-2.0-or-later
// What the tests that run the perf program share.
#pragma once

#include "harness/host/perf_tool/perf_tool.hpp"
#include "suites/perf/perf.hpp"

namespace vpmu {

class ToolSuite : public PerfSuite {
 public:
  static constexpr Area area = Area::tool;

 protected:
  const PerfTool& tool() {
    require_rights_to_try({});
    std::any& kept = pool().experiments["the perf tool"];
    if (!kept.has_value()) kept = skip_if_missing([&] { return PerfTool(settings().perf); });
    return std::any_cast<const PerfTool&>(kept);
  }
};

}  // namespace vpmu
