// SPDX-License-Identifier: GPL-2.0-or-later
// The names that `--cpu-model` takes.
#pragma once

#include "harness/runner/plan/request.hpp"

namespace vpmu {

inline bool is_the_hosts_cpu(const std::string& cpu_model) {
  return cpu_model == host_passthrough || cpu_model == host_model;
}

// Each once, as the libvirt that will start the guests spells it. Throws SetupError for a name
// that it does not know.
std::vector<std::string> resolve_cpu_models(const RunRequest& request, Target target);

}  // namespace vpmu
