// SPDX-License-Identifier: GPL-2.0-or-later
// The part of perf_event_attr that the suites vary.
//
// This library also goes into the Linux guest's agent. So it links no other, and what it takes
// and gives is plain data.
#pragma once

#include <linux/perf_event.h>

#include <string>

#include "harness/arch/x86/pmu/selector.hpp"

namespace vpmu::perf {

enum class Sampling { none, period, frequency };
enum class Scope { task, cpu };

inline constexpr unsigned max_precise_ip = 3;

struct Attr {
  Event event = Event::cycles;  // or instructions, branches, or Intel's loads
  Sampling sampling = Sampling::none;
  std::uint64_t rate = 0;  // events a sample, or samples a second
  unsigned precise_ip = 0;
  bool exclude_user = false;
  bool exclude_kernel = false;
  bool exclude_guest = false;
  bool exclude_host = false;
  bool inherit = false;
  std::uint64_t sample_type = PERF_SAMPLE_IP;  // which must come first in a sample
  bool read_id = false;

  [[nodiscard]] bool samples() const { return sampling != Sampling::none; }
  [[nodiscard]] bool excludes_anything() const {
    return exclude_user || exclude_kernel || exclude_guest || exclude_host;
  }
};

perf_event_attr to_kernel(const Attr& attr);

// In the kernel's words, such as "cycles precise_ip=1 sample_freq=4000 exclude_guest, per CPU".
std::string to_text(const Attr& attr, Scope scope);

// "EINVAL", or for 0, "success".
std::string errno_name(int error);

}  // namespace vpmu::perf
