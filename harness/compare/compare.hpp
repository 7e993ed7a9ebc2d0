// SPDX-License-Identifier: GPL-2.0-or-later
// The verb `compare`: it builds a base and a series, and runs the tests on both.
#pragma once

#include "harness/compare/workshop.hpp"
#include "harness/plan/request.hpp"
#include "harness/results/series_results.hpp"

namespace vpmu::compare {

// In the output folder. It marks the folder as one whose content may be replaced.
inline constexpr const char* summary_file_name = "compared.txt";

struct Request {
  Series series{};
  kbuild::Recipe recipe{.for_every_area = true, .kvm_as_modules = true};
  RunRequest run{.out = "compared"};  // the tests, and all of the lab but its kernel and mode
  std::optional<bool> only_mediated{};
};

// Throws SetupError if either side does not build, or the base cannot run.
SeriesResults build_and_run(const Request& request);

}  // namespace vpmu::compare
