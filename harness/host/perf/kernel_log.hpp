// SPDX-License-Identifier: GPL-2.0-or-later
// This header reads the kernel's log, and picks out its warnings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/base/handles.hpp"

namespace vpmu::perf {

// This function matches the text and not the log level, because a busy host logs many unrelated
// warnings.
bool is_warning(std::string_view message);

class KernelLog {
 public:
  static constexpr const char* needs = "needs to read /dev/kmsg: sysctl kernel.dmesg_restrict=0";

  enum class Since { boot, now };
  explicit KernelLog(Since since = Since::now);

  [[nodiscard]] bool is_readable() const { return static_cast<bool>(fd_); }

  struct LogLine {
    std::uint64_t microseconds;  // The time counts from the boot.
    std::string text;
  };

  // This function and take_warnings() drain the same queue.
  std::vector<LogLine> take_messages();
  // Returns the warnings since the last call, one on each line.
  std::string take_warnings();

 private:
  UniqueFd fd_;
};

}  // namespace vpmu::perf
