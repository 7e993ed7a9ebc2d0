// SPDX-License-Identifier: GPL-2.0-or-later
// The kernel's warnings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/base/handles.hpp"

namespace vpmu::perf {

// Matches the text and not the log level, since a busy host logs many unrelated warnings.
bool is_warning(std::string_view message);

class KernelLog {
 public:
  static constexpr const char* needs = "needs to read /dev/kmsg: sysctl kernel.dmesg_restrict=0";

  enum class Since { boot, now };
  explicit KernelLog(Since since = Since::now);

  [[nodiscard]] bool is_readable() const { return static_cast<bool>(fd_); }

  struct Message {
    std::uint64_t microseconds;  // since boot
    std::string text;
  };

  // These two take from the same queue.
  std::vector<Message> take_messages();
  // The warnings since the last call, one on each line.
  std::string take_warnings();

 private:
  UniqueFd fd_;
};

}  // namespace vpmu::perf
