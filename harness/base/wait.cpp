// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/wait.hpp"

#include <poll.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "harness/base/errors.hpp"

namespace vpmu {
namespace {

std::atomic<bool> interrupted;

// A signal may land on any thread, so waits look at the flag this often.
constexpr std::chrono::milliseconds slice = 100ms;

bool wait_in_slices(Deadline deadline, const std::function<bool(std::chrono::milliseconds)>& wait) {
  for (;;) {
    throw_if_interrupted();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (wait(std::clamp(left, 0ms, slice))) return true;
    if (left <= 0ms) return false;
  }
}

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, [](int) { interrupted = true; });
  }
  std::signal(SIGPIPE, [](int) {});  // Unlike SIG_IGN, a handler is not inherited by children.
}

bool was_interrupted() { return interrupted; }

void throw_if_interrupted() {
  if (interrupted) throw Interrupted{};
}

bool wait_readable(int fd, Deadline deadline) {
  return wait_in_slices(deadline, [fd](std::chrono::milliseconds time) {
    pollfd request{fd, POLLIN, 0};
    return poll(&request, 1, static_cast<int>(time.count())) > 0;
  });
}

bool wait_until(const std::function<bool()>& condition, Deadline deadline) {
  return wait_in_slices(deadline, [&](std::chrono::milliseconds time) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::min(time, 10ms));
    return false;
  });
}

void call_within(Seconds limit, const std::string& what, std::function<void()> call) {
  std::packaged_task<void()> task(std::move(call));
  std::future<void> result = task.get_future();
  std::thread(std::move(task)).detach();
  const bool finished = wait_in_slices(after(limit), [&](std::chrono::milliseconds time) {
    return result.wait_for(time) == std::future_status::ready;
  });
  if (!finished) throw Timeout(fmt::format("{} took more than {:.0f} s", what, limit.count()));
  result.get();
}

}  // namespace vpmu
