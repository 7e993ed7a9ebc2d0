// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/base/errors.hpp"
#include "harness/base/handles.hpp"
#include "harness/base/text.hpp"

namespace vpmu {

namespace {

// Reading stops soon after `enough` bytes, as a pipe may never end.
std::optional<std::string> read_at_least(const fs::path& path, std::uintmax_t enough) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 1 << 16> block;
  while (content.size() < enough) {
    const ssize_t size = read(file.get(), block.data(), block.size());
    if (size < 0) return std::nullopt;
    if (size == 0) break;
    content.append(block.data(), static_cast<std::size_t>(size));
  }
  return content;
}

}  // namespace

std::optional<std::string> try_read_file(const fs::path& path) {
  return read_at_least(path, UINTMAX_MAX);
}

std::string read_file(const fs::path& path) {
  auto content = try_read_file(path);
  if (!content) throw SetupError("cannot read {}: {}", path.string(), std::strerror(errno));
  return *std::move(content);
}

std::optional<std::string> read_setting(const fs::path& path) {
  const auto content = try_read_file(path);
  return content ? std::optional(content->substr(0, content->find('\n'))) : std::nullopt;
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    bytes.remove_prefix(static_cast<std::size_t>(checked(size, "write")));
  }
}

// GLib's g_file_set_contents() does not serve here: it calls fsync() whenever it replaces a file,
// it replaces links and devices, and it does not report errno.
void write_file(const fs::path& path, std::string_view content) {
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), getpid());
  const auto write_to = [&](const fs::path& place) {
    const UniqueFd file(
        checked(open(place.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "open"));
    write_all(file.get(), content);
  };
  try {
    fs::create_directories(fs::absolute(path).parent_path());
    // Renaming would replace /dev/null or /dev/stdout itself.
    if (fs::is_symlink(path) || fs::is_other(path)) return write_to(path);
    write_to(partial);
    fs::rename(partial, path);
  } catch (const std::system_error& error) {
    unlink(partial.c_str());
    throw SetupError("cannot write {}: {}", path.string(), error.code().message());
  }
}

UniqueFd claim_folder(const fs::path& folder) {
  // Only a write shows that a folder is writable: root has the right to write everywhere.
  const fs::path trial = folder / ".vpmucheck-write-test";
  try {
    write_file(trial, "\n");
    fs::remove(trial);
  } catch (const SetupError& error) {
    const std::string_view message = error.what();
    throw SetupError("cannot write to the output folder {}{}", folder.string(),
                     message.substr(message.rfind(':')));
  }
  UniqueFd lock(checked(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open"));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw SetupError("another run is writing to {}; choose another --out", folder.string());
  }
  return lock;
}

void require_file(const fs::path& path, std::string_view what) {
  if (access(path.c_str(), R_OK) != 0) {
    throw SetupError("cannot read the {} {}: {}", what, path.string(), std::strerror(errno));
  }
  if (!fs::is_regular_file(path)) throw SetupError("the {} {} is not a file", what, path.string());
}

std::string read_input(const fs::path& path, std::string_view what, std::uintmax_t max_bytes) {
  std::error_code reported_by_require_file;
  if (!fs::is_fifo(path, reported_by_require_file)) require_file(path, what);
  auto content = read_at_least(path, max_bytes + 1);
  if (!content)
    throw SetupError("cannot read the {} {}: {}", what, path.string(), std::strerror(errno));
  if (content->size() > max_bytes) {
    const bool in_mib = max_bytes >= 1 << 20;
    throw SetupError("{} is larger than {} {}, the limit for a {}", path.string(),
                     max_bytes >> (in_mib ? 20 : 10), in_mib ? "MiB" : "KiB", what);
  }
  return *std::move(content);
}

std::string read_typed_file(const fs::path& path, std::string_view what, std::uintmax_t max_bytes) {
  require_file(path, what);  // Some files are read more than once, so a pipe is refused.
  const std::string text = read_input(path, what, max_bytes);
  if (text.find('\0') != std::string::npos) throw SetupError("{} is not UTF-8", path.string());
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    throw SetupError("{} ends its lines with a bare CR; save it with LF or CRLF", path.string());
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

UniqueFd listen_at(const fs::path& path) {
  UniqueFd listener(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_un address{AF_UNIX, {}};
  path.string().copy(address.sun_path, sizeof(address.sun_path) - 1);
  checked(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), "bind");
  checked(listen(listener.get(), 1), "listen");
  return listener;
}

// GLib's search would take an empty element of PATH for the current folder, which is unsafe as
// root.
std::optional<fs::path> find_program(const fs::path& name) {
  const char* path = std::getenv("PATH");
  const std::string folders =
      name.has_parent_path() ? "." : fmt::format("{}:/usr/sbin:/sbin", path != nullptr ? path : "");
  for (const std::string& folder : split(folders, ':')) {
    fs::path candidate = fs::absolute(folder / name).lexically_normal();
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) return candidate;
  }
  return std::nullopt;
}

bool is_plain_path(const fs::path& path) {
  return std::ranges::all_of(path.native(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("/._-+@", letter) != nullptr;
  });
}

fs::path own_executable() { return fs::read_symlink("/proc/self/exe"); }

fs::path libexec(std::string_view name) {
  return own_executable().parent_path() / "libexec" / name;
}

}  // namespace vpmu
