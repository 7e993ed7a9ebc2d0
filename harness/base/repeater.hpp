// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <functional>
#include <future>

namespace vpmu {

// A Repeater calls an action over and over on a thread of its own, until it is stopped or
// destroyed.
class Repeater {
 public:
  explicit Repeater(std::function<void()> action);
  Repeater(const Repeater&) = delete;
  Repeater& operator=(const Repeater&) = delete;
  ~Repeater();

  // Returns how many times the action had finished before this call. Rethrows what the action
  // threw.
  std::uint64_t stop();

 private:
  std::atomic<bool> stopping_ = false;
  std::future<std::uint64_t> thread_;
};

}  // namespace vpmu
