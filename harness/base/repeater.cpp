// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/repeater.hpp"

namespace vpmu {

Repeater::Repeater(std::function<void()> action)
    : thread_(std::async(std::launch::async, [this, action = std::move(action)] {
        std::uint64_t completed = 0;
        while (action(), !stopping_) ++completed;
        return completed;
      })) {}

Repeater::~Repeater() { stopping_ = true; }

std::uint64_t Repeater::stop() {
  stopping_ = true;
  return thread_.get();
}

}  // namespace vpmu
