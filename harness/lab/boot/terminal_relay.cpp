// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/terminal_relay.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>

#include <array>

#include "harness/base/supervisor.hpp"

namespace vpmu::lab {
namespace {

constexpr int poll_milliseconds = 100;

// In raw mode every key goes to the lab host, even Ctrl-C. If stdin is not a terminal, this class
// leaves it alone.
class RawMode {
 public:
  RawMode() : is_terminal_(tcgetattr(STDIN_FILENO, &before_) == 0) {
    termios raw = before_;
    cfmakeraw(&raw);
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode() {
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &before_);
  }

 private:
  termios before_{};
  bool is_terminal_;
};

bool becomes_readable(int fd, const std::stop_token& stop) {
  for (pollfd one{fd, POLLIN, 0}; !stop.stop_requested();) {
    if (poll(&one, 1, poll_milliseconds) > 0) return true;
  }
  return false;
}

std::string read_some(int fd) {
  std::array<char, 4096> block;
  return {block.data(),
          static_cast<std::size_t>(std::max(read(fd, block.data(), block.size()), 0L))};
}

void relay(const std::stop_token& stop, int listener) {
  if (!becomes_readable(listener, stop)) return;
  const UniqueFd port(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
  // The relay waits for the first prompt, because earlier input would be lost.
  if (!becomes_readable(port.get(), stop)) return;
  const RawMode raw;
  std::array<pollfd, 2> ends{{{port.get(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
  while (poll(ends.data(), ends.size(), poll_milliseconds) > 0 || !stop.stop_requested()) {
    if (ends[0].revents != 0) {
      const std::string shown = read_some(port.get());
      if (shown.empty() || write(STDOUT_FILENO, shown.data(), shown.size()) < 0) return;
    } else if (ends[1].revents != 0) {
      std::string typed = read_some(STDIN_FILENO);
      if (typed.empty()) {
        typed = "\nexit\n";
        ends[1].fd = -1;
      }
      send(port.get(), typed.data(), typed.size(), MSG_NOSIGNAL);
    }
  }
}

}  // namespace

TerminalRelay::TerminalRelay()
    : path_(make_scratch_folder("terminal") / "socket"),
      listener_(listen_at(path_)),
      thread_(relay, listener_.get()) {}

std::string TerminalRelay::shell_script(const std::string& port) {
  winsize size{.ws_row = 24, .ws_col = 80, .ws_xpixel = 0, .ws_ypixel = 0};
  ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return fmt::format(R"(exec <>{} >&0 2>&0
stty rows {} cols {}
PS1='lab (emulated) \w # ' setsid -c sh -i)",
                     port, size.ws_row, size.ws_col);
}

}  // namespace vpmu::lab
