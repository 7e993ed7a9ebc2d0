// SPDX-License-Identifier: GPL-2.0-or-later
// Attr is the part of perf_event_attr that the suites vary.
//
// The code in this folder also runs in the Linux guest's agent. It therefore uses no shared
// library, and its requests and results are plain data.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string>

#include "harness/arch/event.hpp"

namespace vpmu::perf {

enum class Sampling { none, period, frequency };
enum class Scope { task, cpu };

inline constexpr unsigned max_precise_ip = 3;

struct Attr {
  Event event = Event::cycles;  // The event may also be instructions, branches or loads.
  Sampling sampling = Sampling::none;
  std::uint64_t rate = 0;  // The rate is in events per sample, or in samples per second.
  unsigned precise_ip = 0;
  bool exclude_user = false;
  bool exclude_kernel = false;
  bool exclude_guest = false;
  bool exclude_host = false;
  bool inherit = false;
  std::uint64_t sample_type = PERF_SAMPLE_IP;  // The address must come first in a sample.
  bool read_id = false;

  [[nodiscard]] bool samples() const { return sampling != Sampling::none; }
  [[nodiscard]] bool excludes_anything() const {
    return exclude_user || exclude_kernel || exclude_guest || exclude_host;
  }
};

perf_event_attr to_kernel(const Attr& attr);

// Describes an event in the kernel's words, such as "cycles precise_ip=1 sample_freq=4000
// exclude_guest, per CPU".
std::string to_text(const Attr& attr, Scope scope);

// Returns a name such as "EINVAL", or "success" for 0.
std::string errno_name(int error);

}  // namespace vpmu::perf
