// SPDX-License-Identifier: GPL-2.0-or-later
// These types own the handles of the kernel and of C libraries.
#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace vpmu {

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() {
    if (fd_ >= 0) close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

template <auto release>
struct Releaser {
  // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion): free() takes any pointer.
  void operator()(auto* handle) const { release(handle); }
};

template <typename T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

}  // namespace vpmu
