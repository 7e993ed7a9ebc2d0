// SPDX-License-Identifier: GPL-2.0-or-later
// This file carries out the verbs `lab exec`, `lab shell` and `lab qemu`.
#pragma once

#include "harness/base/wait.hpp"
#include "harness/lab/boot/options.hpp"

namespace vpmu::lab {

struct ExecRequest {
  Options options{};
  // `--vendor` gives this name of a PMU family. Without it, the lab uses the family that the
  // options require, or else this architecture's first.
  std::optional<std::string> family{};
  std::vector<fs::path> files{};
  std::vector<std::string> command{};
  unsigned cpus = 1;
  std::optional<fs::path> console{};
  std::optional<fs::path> disk{};
  Seconds timeout = 10min;
  bool pebs_overshoots = false;
};

// Runs a command in a lab host, and returns its exit status. The working directory and the files
// have the same paths there as on this machine.
int exec_in_host(const ExecRequest& request);

// Runs an interactive shell in a lab host, on this process's stdin and stdout.
int shell_in_host(ExecRequest request);

// Runs the emulator itself, with `request.command` as further arguments.
int exec_emulator(const ExecRequest& request);

}  // namespace vpmu::lab
