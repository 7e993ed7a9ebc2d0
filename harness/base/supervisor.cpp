// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/supervisor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "harness/base/errors.hpp"
#include "harness/base/process.hpp"

namespace vpmu {
namespace {

constexpr std::string_view scratch_template = "vpmucheck-XXXXXX";
constexpr std::string_view statuses_folder = "orphan-statuses";
constexpr std::string_view external_folders = "external-folders";
constexpr std::string_view last_lines_folder = "last-lines";
constexpr int parent_died = SIGUSR1;

fs::path scratch_root;

// libvirt's monitor socket lies deep below this folder, and a socket's path holds 107 bytes.
// The path also goes into libvirt's URIs, and QEMU may be built there.
fs::path scratch_parent() {
  const char* chosen = std::getenv("TMPDIR");
  const bool usable = chosen != nullptr && chosen[0] == '/' &&
                      std::string_view(chosen).size() <= 16 && is_plain_path(chosen);
  return usable ? chosen : "/tmp";
}

UniqueFd try_lock(const fs::path& folder) {
  UniqueFd fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return fd && flock(fd.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(fd) : UniqueFd();
}

// Pid files cannot be trusted after a crash, so a QEMU is recognized by its command line.
void kill_emulators_using(const fs::path& folder) {
  for (const pid_t pid : all_processes()) {
    const ProcessHandle process(pid);
    const auto words =
        split(try_read_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""), '\0');
    const auto in_folder = [&](const std::string& word) {
      return word.find(folder.string() + '/') != std::string::npos;
    };
    if (std::ranges::count(words, "-no-user-config") > 0 && std::ranges::any_of(words, in_folder)) {
      process.signal(SIGKILL);
    }
  }
}

void remove_files_of_run(const fs::path& root) {
  std::error_code ignored;
  for (const auto& link : fs::directory_iterator(root / external_folders, ignored)) {
    rmdir(fs::read_symlink(link, ignored).c_str());
  }
  for (const auto& note : fs::directory_iterator(root / last_lines_folder, ignored)) {
    const UniqueFd file(open((note.path() / "file").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    const std::string line = try_read_file(note.path() / "line").value_or("");
    std::ignore = write(file.get(), line.data(), line.size());
  }
  fs::remove_all(root, ignored);
}

fs::path note_for_last(const std::string& line) {
  return scratch_root / last_lines_folder / std::to_string(std::hash<std::string>()(line));
}

// Cleans up after runs whose reaper was killed too. A live run holds the lock on its folder.
void sweep_dead_runs() {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(scratch_parent(), ignored)) {
    const std::string name = entry.path().filename();
    struct stat info{};
    if (name.size() != scratch_template.size() || !name.starts_with("vpmucheck-") ||
        lstat(entry.path().c_str(), &info) != 0 || info.st_uid != geteuid() ||
        !fs::exists(entry.path() / statuses_folder, ignored)) {
      continue;
    }
    if (const UniqueFd lock = try_lock(entry.path())) {
      kill_emulators_using(entry.path());
      remove_files_of_run(entry.path());
    }
  }
}

UniqueFd create_scratch_root() {
  std::string path = scratch_parent() / scratch_template;
  checked(mkdtemp(path.data()) != nullptr ? 0 : -1, "cannot create " + path);
  scratch_root = path;
  UniqueFd lock = try_lock(scratch_root);
  // A system libvirt runs QEMU as another user, who must be able to reach its files.
  chmod(path.c_str(), 0711);
  fs::create_directory(scratch_root / statuses_folder);
  return lock;
}

// Sampling and tracing take descriptors for each CPU, and the usual 1024 are too few on a large
// host.
void allow_more_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp<rlim_t>(16384, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void kill_all_descendants() {
  const std::string self = std::to_string(getpid());
  // Killing a child hands its children to us, so the loop goes on until none is left.
  do {
    for (const pid_t pid : all_processes()) {
      if (process_status(pid, "PPid") == self) kill(pid, SIGKILL);
    }
  } while (wait(nullptr) > 0);
}

// Forwards signals to `child` and reaps orphans, until `child` or our own parent ends.
int watch_over(pid_t child, const sigset_t& signals) {
  for (;;) {
    const int number = sigwaitinfo(&signals, nullptr);
    if (number == parent_died) return 128 + SIGKILL;
    if (number > 0 && number != SIGCHLD) kill(child, number);
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid == child) return shell_status(status);
      // The status is stored as a symlink, which is atomic and works on a full disk.
      const fs::path note = scratch_root / statuses_folder / std::to_string(pid);
      std::error_code ignored;
      fs::remove(note, ignored);
      fs::create_symlink(std::to_string(status), note, ignored);
    }
  }
}

}  // namespace

int supervise(const std::function<int()>& work) {
  sweep_dead_runs();

  sigset_t signals;
  sigset_t previous;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, parent_died})
    sigaddset(&signals, number);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &previous);
  std::fflush(nullptr);

  const pid_t first = getpid();
  if (const pid_t reaper = checked(fork(), "fork"); reaper > 0) return watch_over(reaper, signals);

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, parent_died);
  if (getppid() != first) _exit(EXIT_FAILURE);
  const UniqueFd lock = create_scratch_root();

  const pid_t worker = checked(fork(), "fork");
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    catch_interrupts();
    allow_more_descriptors();
    sigprocmask(SIG_SETMASK, &previous, nullptr);
    return work();
  }

  setpgid(0, 0);
  prctl(PR_SET_NAME, "vpmu-reaper");  // `killall vpmucheck` must not hit the reaper.
  const int status = watch_over(worker, signals);
  kill_all_descendants();
  remove_files_of_run(scratch_root);
  _exit(status);
}

fs::path make_scratch_folder(std::string_view name) {
  static std::atomic<unsigned> folders_made;
  if (scratch_root.empty()) throw std::logic_error("scratch folders need supervise()");
  fs::path folder = scratch_root / fmt::format("{}{}", name, folders_made++);
  fs::create_directory(folder);
  return folder;
}

std::string name_of_this_run() { return scratch_root.filename(); }

void remove_folder_at_the_end(const fs::path& folder) {
  fs::create_directory(scratch_root / external_folders);
  fs::create_symlink(folder, scratch_root / external_folders / folder.filename());
}

void append_at_the_end(const fs::path& file, const std::string& line) {
  const fs::path note = note_for_last(line);
  if (fs::exists(note)) return;
  write_file(note / "line", line + '\n');
  fs::create_symlink(file, note / "file");
}

void append_nothing_at_the_end(const std::string& line) noexcept {
  std::error_code ignored;
  fs::remove_all(note_for_last(line), ignored);
}

std::optional<int> orphan_status(pid_t pid) {
  std::error_code missing;
  const fs::path status =
      fs::read_symlink(scratch_root / statuses_folder / std::to_string(pid), missing);
  return missing ? std::nullopt : std::optional(std::stoi(status));
}

}  // namespace vpmu
