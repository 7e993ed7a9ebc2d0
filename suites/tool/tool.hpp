// SPDX-License-Identifier: GPL-2.0-or-later
// This is the fixture of the tests that run the perf program.
#pragma once

#include "harness/host/perf_tool/perf_tool.hpp"
#include "suites/perf/perf.hpp"

namespace vpmu {

class ToolSuite : public PerfSuite {
 public:
  static constexpr Area area = Area::tool;
  static constexpr TestTraits traits{.host_group = "tool",
                                     .usual_time = std::chrono::seconds(2),
                                     .runs_without_qemu = false,
                                     .is_replayable = false,
                                     .uses_perf_tool = true};

 protected:
  const PerfTool& tool();
};

}  // namespace vpmu
