// SPDX-License-Identifier: GPL-2.0-or-later
#include "suites/tool/tool.hpp"

namespace vpmu {

const PerfTool& ToolSuite::tool() {
  require_rights_to_try({});
  std::any& kept = pool().experiments["the perf tool"];
  if (!kept.has_value()) kept = skip_if_missing([&] { return PerfTool(settings().perf); });
  return std::any_cast<const PerfTool&>(kept);
}

}  // namespace vpmu
