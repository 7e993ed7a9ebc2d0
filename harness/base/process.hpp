// SPDX-License-Identifier: GPL-2.0-or-later
// This file runs other programs and inspects processes. No shell is involved, so arguments are
// passed as they are.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/handles.hpp"
#include "harness/base/wait.hpp"

namespace vpmu {

// Each entry sets a variable for a command, or unsets it if the entry has no value.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

// A caller that parses the output keeps stderr apart, because a warning could corrupt the output.
enum class Stderr { with_output, apart };

struct Command {
  // The program is searched in the PATH of this process, even if `environment` changes PATH.
  std::vector<std::string> arguments;
  fs::path directory{};
  Seconds limit = 60s;
  // This function receives each piece of Outcome::output as it arrives.
  std::function<void(std::string_view)> on_output{};
  EnvironmentChanges environment{};  // All other variables are inherited.
  Stderr errors = Stderr::with_output;
};

// A ProcessHandle holds a pidfd, so it never refers to another process that reuses the pid.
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

// A Child is killed and reaped when it goes out of scope. Its stdin is /dev/null.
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
  std::string output;    // This holds stdout, and stderr too unless the command keeps it apart.
  std::string errors{};  // This holds stderr if the command keeps it apart.

  // Returns the last line of stderr, or else of the output. It usually says why a command failed.
  [[nodiscard]] std::string last_line() const;
};

Outcome run_command(const Command& command);

// Returns the command's output. Throws a SetupError with Outcome::last_line() if the command fails.
std::string output_of(const Command& command);

// Returns the exit status, or 128 plus the signal, as a shell reports them.
int shell_status(int wait_status);

// The next three functions read /proc directly. libproc2 cannot list a process's descriptors, and
// its API changed in version 4.0.5.
std::vector<pid_t> all_processes();

// Returns the descriptors by which a process has this file open, or nothing if access is denied.
std::optional<std::vector<int>> descriptors_of(pid_t pid, const fs::path& file);

// Returns a field of /proc/PID/status, or "" if the process has gone.
std::string process_status(pid_t pid, std::string_view field);

}  // namespace vpmu
