// SPDX-License-Identifier: GPL-2.0-or-later
// Joins this process's input and output to a serial port of a lab host, for as long as it lives.
#pragma once

#include <thread>

#include "harness/base/files.hpp"

namespace vpmu::lab {

class TerminalRelay {
 public:
  TerminalRelay();

  [[nodiscard]] const fs::path& socket_path() const { return path_; }

  // For `sh -c` in the lab host: an interactive shell on that port.
  [[nodiscard]] static std::string shell_script();

 private:
  fs::path path_;
  UniqueFd listener_;
  std::jthread thread_;
};

}  // namespace vpmu::lab
