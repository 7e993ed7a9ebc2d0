// SPDX-License-Identifier: GPL-2.0-or-later
// A request becomes a Plan here, once. What runs the plan never looks at the request again.
#pragma once

#include <set>

#include "harness/runner/plan/job.hpp"
#include "harness/runner/plan/request.hpp"

namespace vpmu {

struct Plan {
  std::vector<Job> jobs{};                // in the order in which they start
  std::vector<std::string> cpu_models{};  // the guests', as libvirt spells them
  std::string why_emulated{};             // if `auto` found that this machine will not do
  unsigned hosts_at_once = 1;             // in the lab

  // One for each lab CPU, in running order.
  [[nodiscard]] std::vector<std::string> parts() const;
  [[nodiscard]] Plan only(const std::string& part) const;

  // Takes tests out, and with them the jobs that have no others.
  void drop(const std::set<TestKey>& done);
};

// AMD's and then Intel's, unless the request's reproducer, CPU or modules rule one out.
std::vector<Target> suitable_labs(const RunRequest& request);

// Throws SetupError if the request is wrong. It fetches nothing, except the stack if that is
// needed to check the name of a CPU model.
Plan make_plan(const RunRequest& request);

}  // namespace vpmu
