// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <functional>
#include <future>

namespace vpmu {

// Does something over and over on a thread of its own, for as long as it lives.
class Repeater {
 public:
  explicit Repeater(std::function<void()> action)
      : thread_(std::async(std::launch::async, [this, action = std::move(action)] {
          std::uint64_t completed = 0;
          while (action(), !stopping_) ++completed;
          return completed;
        })) {}
  Repeater(const Repeater&) = delete;
  Repeater& operator=(const Repeater&) = delete;
  ~Repeater() { stopping_ = true; }

  // How many times the action had finished by now. Rethrows what it threw.
  std::uint64_t stop() {
    stopping_ = true;
    return thread_.get();
  }

 private:
  std::atomic<bool> stopping_ = false;
  std::future<std::uint64_t> thread_;
};

}  // namespace vpmu
