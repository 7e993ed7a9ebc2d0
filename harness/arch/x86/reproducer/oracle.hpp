// SPDX-License-Identifier: GPL-2.0-or-later
// The PMU model as an oracle: what scripts would see on it, worked out with no guest.
#pragma once

#include <span>

#include "harness/arch/x86/reproducer/reproducer.hpp"

namespace vpmu {

// A deviation from exact counts that the tolerance table allows.
struct Perturbation {
  std::uint64_t extra_events = 0;    // in each step
  std::uint64_t overflow_delay = 0;  // in events
  // The last two describe the same steps in another compiler's code. The first replaces the
  // instructions that prepare a step and record what it saw. The second is the work of each
  // handler, and of whatever runs between two programs.
  std::optional<std::uint64_t> instructions_around_a_step{};
  Work other_code{};
};

struct Prediction {
  bool faults = false;
  std::uint64_t value = 0;        // for a count of PMIs, the fewest
  std::uint64_t merged_pmis = 0;  // further overflows, each of which may have a PMI of its own
  std::uint64_t open_bits = 0;    // these may have any value

  bool operator==(const Prediction&) const = default;
};

// So many that no PMI from before the loop can still come at its end.
inline constexpr std::uint64_t turns_that_fill_the_lbr = max_skid + 1'000;

// Returns a prediction for each line of each script. They run in turn, on a cleared PMU.
std::vector<std::vector<Prediction>> predict_each(const Capabilities& pmu,
                                                  std::span<const Script> scripts,
                                                  const Perturbation& perturbation);

// For each line of the last script, after the others have run on a cleared PMU.
std::vector<Prediction> predict(const Capabilities& pmu, std::span<const Script> scripts,
                                const Perturbation& perturbation = {});

// Makes each line expect what holds with any perturbation. Only instructions and branches may
// come near an overflow, and the handler must leave the counters alone.
void expect_as_the_model(Script& script, const Capabilities& pmu, std::uint64_t skid = max_skid);

}  // namespace vpmu
