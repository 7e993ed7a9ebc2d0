// SPDX-License-Identifier: GPL-2.0-or-later
// What works here, and for each thing that does not, the cause and whom to ask.
#pragma once

#include <vector>

#include "harness/host/perf/checkup.hpp"
#include "harness/host/probe/obstacle.hpp"
#include "harness/host/probe/surroundings.hpp"
#include "harness/results/support.hpp"

namespace vpmu::probe {

// One of the reports' features.
struct Feature {
  std::string name{};
  std::string title{};
  Support support = Support::not_tested;
  std::string detail{};  // what was seen to work, or what it lacks
  std::vector<Obstacle> obstacles{};
};

// The other features take the host's help to try.
struct Answer {
  Feature counting{"counting", "counting"};
  Feature sampling{"sampling", "sampling"};
  Feature rdpmc{"rdpmc", "user-mode RDPMC"};
  Feature precise_sampling{"precise-sampling", "precise sampling in the guest"};
  Feature branch_records{"branch-records", "branch records"};

  [[nodiscard]] std::vector<Feature> all() const {
    return {counting, sampling, rdpmc, precise_sampling, branch_records};
  }

  // Counting and sampling work, and nothing that is offered has a fault.
  [[nodiscard]] bool is_good() const;
};

Answer judge(const perf::Checkup& seen, const Surroundings& here);

// For a kernel that has found none.
Obstacle why_there_is_no_pmu(const Surroundings& here);

// The names of the events that counted, and of those that had a counter and did not.
std::vector<std::string> working_events(const perf::Checkup& seen);
std::vector<std::string> dead_events(const perf::Checkup& seen);

}  // namespace vpmu::probe
