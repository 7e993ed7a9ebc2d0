// SPDX-License-Identifier: GPL-2.0-or-later
// A Mapping owns memory that mmap() returned.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <span>

#include "harness/base/errors.hpp"

namespace vpmu {

class Mapping {
 public:
  // The memory is readable and writable. Without a file, it starts as zeros.
  explicit Mapping(std::size_t size, int fd = -1) {
    const int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    checked(address == MAP_FAILED ? -1 : 0, "mmap");
    bytes_ = {static_cast<std::uint8_t*>(address), size};
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(bytes_.data(), bytes_.size()); }

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return bytes_; }

 private:
  std::span<std::uint8_t> bytes_;
};

}  // namespace vpmu
