// SPDX-License-Identifier: GPL-2.0-or-later
// When sampling interrupts take long, the kernel lowers kernel.perf_event_max_sample_rate, for
// every user and until the next boot. Code that samples puts the value back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace vpmu::perf {

inline constexpr const char* max_sample_rate_file = "/proc/sys/kernel/perf_event_max_sample_rate";

class SampleRateKeeper {
 public:
  explicit SampleRateKeeper(std::string file = max_sample_rate_file);
  SampleRateKeeper(const SampleRateKeeper&) = delete;
  SampleRateKeeper& operator=(const SampleRateKeeper&) = delete;
  // The destructor calls restore(), unless that has been done, and prints its sentence on stderr.
  ~SampleRateKeeper();

  // Returns 0 if the kernel has no such setting.
  [[nodiscard]] std::uint64_t rate_at_start() const { return rate_at_start_; }

  // Raises the rate again if it has fallen. Only root may do so. For other users, this function
  // returns a sentence with the command that does.
  std::optional<std::string> restore();

 private:
  std::string file_;
  std::uint64_t rate_at_start_;
};

}  // namespace vpmu::perf
