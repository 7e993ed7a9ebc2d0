// SPDX-License-Identifier: GPL-2.0-or-later
// Every wait in this file has a deadline, and throws Interrupted after Ctrl-C or SIGTERM.
#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace vpmu {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Seconds = std::chrono::duration<double>;
using namespace std::chrono_literals;

inline Deadline after(Seconds duration) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(duration);
}

void catch_interrupts();
bool was_interrupted();
void throw_if_interrupted();

// These two functions return false at the deadline.
bool wait_readable(int fd, Deadline deadline);
bool wait_until(const std::function<bool()>& condition, Deadline deadline);

// Makes a library call that could block for ever. Past `limit`, this throws Timeout and leaves
// `call` running on its own thread, so `call` must own all that it uses.
void call_within(Seconds limit, const std::string& what, std::function<void()> call);

}  // namespace vpmu
