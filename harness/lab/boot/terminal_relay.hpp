// SPDX-License-Identifier: GPL-2.0-or-later
// The relay connects this process's stdin and stdout to a serial port of a lab host.
#pragma once

#include <thread>

#include "harness/base/files.hpp"

namespace vpmu::lab {

class TerminalRelay {
 public:
  TerminalRelay();

  [[nodiscard]] const fs::path& socket_path() const { return path_; }

  // Returns a script for `sh -c` in the lab host, which starts an interactive shell on `port`.
  [[nodiscard]] static std::string shell_script(const std::string& port);

 private:
  fs::path path_;
  UniqueFd listener_;
  std::jthread thread_;
};

}  // namespace vpmu::lab
