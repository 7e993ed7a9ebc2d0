// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/perf/sample_rate.hpp"

#include <cstdio>
#include <fstream>
#include <utility>

#include "harness/host/perf/support.hpp"

namespace vpmu::perf {

SampleRateKeeper::SampleRateKeeper(std::string file)
    : file_(std::move(file)), rate_at_start_(number_in(file_)) {}

SampleRateKeeper::~SampleRateKeeper() {
  if (const auto remedy = restore()) std::fprintf(stderr, "vpmucheck: %s\n", remedy->c_str());
}

std::optional<std::string> SampleRateKeeper::restore() {
  const std::uint64_t wanted = std::exchange(rate_at_start_, 0);
  const std::uint64_t lowered = number_in(file_);
  if (lowered >= wanted) return std::nullopt;
  std::ofstream(file_) << wanted << '\n';
  if (number_in(file_) >= wanted) return std::nullopt;
  return "the kernel lowered its highest sample rate to " + std::to_string(lowered) +
         " while we sampled. To restore it, run this as root: sysctl "
         "kernel.perf_event_max_sample_rate=" +
         std::to_string(wanted);
}

}  // namespace vpmu::perf
