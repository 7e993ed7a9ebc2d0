// SPDX-License-Identifier: GPL-2.0-or-later
// Two tests of the suites judge a host's kernel outside the other tests.
// In the lab, every host of a run can also fail them, whether or not the run selected them, so a
// listener may hear of each several times.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

inline constexpr const char* boot_log_test = "Host.BootLogIsClean";
inline constexpr const char* shutdown_test = "Host.ShutsDownCleanly";

inline bool judges_the_host(const std::string& id) {
  return id == boot_log_test || id == shutdown_test;
}

// The message of a failure that is a warning in the host's log starts with these words.
inline constexpr std::string_view host_kernel_warned = "the host's kernel warned: ";

}  // namespace vpmu
