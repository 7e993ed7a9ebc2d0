// SPDX-License-Identifier: GPL-2.0-or-later
// Other programs. No shell is involved, so arguments stay text.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/handles.hpp"
#include "harness/base/wait.hpp"

namespace vpmu {

struct Command {
  std::vector<std::string> arguments;
  fs::path directory{};
  Seconds limit = 60s;
  std::function<void(std::string_view)> on_output{};
};

// Refers to one process for as long as it lives, even if its pid is used again.
class ProcessHandle {
 public:
  ProcessHandle() = default;
  explicit ProcessHandle(pid_t pid);

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool has_ended(Deadline deadline) const;
  bool signal(int number) const;  // NOLINT(modernize-use-nodiscard)

 private:
  pid_t pid_ = 0;
  UniqueFd fd_;
};

// Killed and reaped when it goes out of scope. Its input is empty.
class Child {
 public:
  Child(const Command& command, int output_fd, int errors_fd);
  Child(const Command& command, int output_fd) : Child(command, output_fd, output_fd) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] const ProcessHandle& process() const { return process_; }

  // Returns the exit status, or 128 plus the signal that killed it.
  int wait(Deadline deadline);

 private:
  ProcessHandle process_;
  bool reaped_ = false;
};

struct Outcome {
  int status;
  std::string output;  // standard output and error together
};

Outcome run_command(const Command& command);

// Throws a SetupError, with the last line of output, unless the command succeeds.
std::string output_of(const Command& command);

int shell_status(int wait_status);

std::vector<pid_t> all_processes();

// Those by which a process has this file open. Nothing if we may not look.
std::optional<std::vector<int>> descriptors_of(pid_t pid, const fs::path& file);

// A field of /proc/PID/status, or "" if the process has gone.
std::string process_status(pid_t pid, std::string_view field);

}  // namespace vpmu
