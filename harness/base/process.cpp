// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "harness/base/errors.hpp"

namespace vpmu {
namespace {

std::vector<std::string> environment_with(const EnvironmentChanges& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!changes.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::string whole_content_of(const UniqueFd& file) {
  std::string content(static_cast<std::size_t>(checked(lseek(file.get(), 0, SEEK_END), "seek")), 0);
  checked(pread(file.get(), content.data(), content.size(), 0), "read");
  return content;
}

}  // namespace

ProcessHandle::ProcessHandle(pid_t pid)
    : pid_(pid), fd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}

bool ProcessHandle::has_ended(Deadline deadline) const {
  return !fd_ || wait_readable(fd_.get(), deadline);
}

bool ProcessHandle::signal(int number) const {
  return syscall(SYS_pidfd_send_signal, fd_.get(), number, nullptr, 0) == 0;
}

Child::Child(const Command& command, int output_fd, int errors_fd) {
  const std::vector<char*> argv = null_terminated(command.arguments);
  const std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> envp = null_terminated(environment);

  posix_spawn_file_actions_t storage;
  posix_spawn_file_actions_init(&storage);
  const Handle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> actions(&storage);
  posix_spawn_file_actions_addopen(actions.get(), STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(actions.get(), output_fd, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(actions.get(), errors_fd, STDERR_FILENO);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(actions.get(), command.directory.c_str());
  }
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], actions.get(), nullptr, argv.data(), envp.data());
  if (error != 0) throw SetupError("cannot run {}: {}", argv[0], std::strerror(error));
  process_ = ProcessHandle(pid);
}

Child::~Child() {
  if (reaped_) return;
  kill(process_.pid(), SIGKILL);
  waitpid(process_.pid(), nullptr, 0);
}

int Child::wait(Deadline deadline) {
  if (!process_.has_ended(deadline)) throw Timeout("a child process did not end in time");
  int status = 0;
  checked(waitpid(process_.pid(), &status, 0), "waitpid");
  reaped_ = true;
  return shell_status(status);
}

std::string Outcome::last_line() const {
  const std::string line = last_lines(errors, 1);
  return line.empty() ? last_lines(output, 1) : line;
}

Outcome run_command(const Command& command) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const UniqueFd reader(ends[0]);
  UniqueFd writer(ends[1]);
  // Unlike a second pipe, a file in memory never fills up and blocks the child.
  UniqueFd errors;
  if (command.errors == Stderr::apart)
    errors = UniqueFd(checked(memfd_create("stderr", MFD_CLOEXEC), "memfd_create"));
  Child child(command, writer.get(), errors ? errors.get() : writer.get());
  writer = UniqueFd();

  const Deadline deadline = after(command.limit);
  std::string output;
  for (std::array<char, 4096> block;;) {
    if (Clock::now() > deadline || !wait_readable(reader.get(), deadline)) {
      throw Timeout(fmt::format("{} took more than {:.0f} s", command.arguments.front(),
                                command.limit.count()));
    }
    const ssize_t size = read(reader.get(), block.data(), block.size());
    if (size <= 0) break;
    const std::string_view text(block.data(), static_cast<std::size_t>(size));
    output += text;
    if (command.on_output) command.on_output(text);
  }
  const int status = child.wait(deadline);
  throw_if_interrupted();  // Ctrl-C reaches the child too, which must not count as its failure.
  return {status, std::move(output), errors ? whole_content_of(errors) : ""};
}

std::string output_of(const Command& command) {
  Outcome outcome = run_command(command);
  if (outcome.status != 0) {
    throw SetupError("{} failed with status {}: {}", command.arguments.front(), outcome.status,
                     outcome.last_line());
  }
  return std::move(outcome.output);
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") == std::string::npos) pids.push_back(std::stoi(name));
  }
  return pids;
}

std::optional<std::vector<int>> descriptors_of(pid_t pid, const fs::path& file) {
  std::vector<int> descriptors;
  std::error_code error;
  for (fs::directory_iterator fd(fmt::format("/proc/{}/fd", pid), error); !error && fd != end(fd);
       fd.increment(error)) {
    std::error_code closed;
    if (fs::read_symlink(*fd, closed) == file)
      descriptors.push_back(std::stoi(fd->path().filename()));
  }
  return error == std::errc::permission_denied ? std::nullopt : std::optional(descriptors);
}

std::string process_status(pid_t pid, std::string_view field) {
  const std::string label = fmt::format("{}:\t", field);
  const std::string status = try_read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  for (const std::string& line : split(status, '\n')) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return "";
}

}  // namespace vpmu
