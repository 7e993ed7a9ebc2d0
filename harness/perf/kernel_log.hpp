// The kernel's warnings.
#pragma once

#include <string>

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

  // The warnings since the last call, one on each line.
  std::string take_warnings();

 private:
  UniqueFd fd_;
};

}  // namespace vpmu::perf
