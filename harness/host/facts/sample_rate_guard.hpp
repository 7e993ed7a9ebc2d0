// SPDX-License-Identifier: GPL-2.0-or-later
// A SampleRateGuard is a SampleRateKeeper that restores the rate even if this process is killed.
#pragma once

#include "harness/base/supervisor.hpp"
#include "harness/host/perf/sample_rate.hpp"

namespace vpmu::host {

class SampleRateGuard : public perf::SampleRateKeeper {
 public:
  explicit SampleRateGuard(const std::string& file = perf::max_sample_rate_file)
      : SampleRateKeeper(file), line_(std::to_string(rate_at_start())) {
    if (rate_at_start() > 0) append_at_the_end(file, line_);
  }
  SampleRateGuard(const SampleRateGuard&) = delete;
  SampleRateGuard& operator=(const SampleRateGuard&) = delete;
  ~SampleRateGuard() { append_nothing_at_the_end(line_); }

 private:
  std::string line_;
};

}  // namespace vpmu::host
