// SPDX-License-Identifier: GPL-2.0-or-later
// What the `lab` verbs do.
#pragma once

#include "harness/base/wait.hpp"
#include "harness/lab/boot/options.hpp"

namespace vpmu::lab {

struct ExecRequest {
  Options options{};
  std::optional<Vendor> vendor{};  // by default AMD, unless the options need Intel
  std::vector<fs::path> files{};
  std::vector<std::string> command{};
  unsigned cpus = 1;
  std::optional<fs::path> console{};
  std::optional<fs::path> disk{};
  Seconds timeout = 10min;
  bool pebs_overshoots = false;
  std::optional<fs::path> terminal{};  // as a Boot has it
};

// Runs a command in a lab host, in a folder of the same name as the current one, and with the
// files at the paths that they have here. Returns its exit status.
int exec_in_host(const ExecRequest& request);

// The same for a shell, on this process's input and output.
int shell_in_host(ExecRequest request);

// Runs the emulator itself, with `request.command` as further arguments.
int exec_emulator(const ExecRequest& request);

}  // namespace vpmu::lab
