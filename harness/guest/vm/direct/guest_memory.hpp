// SPDX-License-Identifier: GPL-2.0-or-later
// A guest's RAM. Addresses come from the guest, so each access is checked.
#pragma once

#include <string>
#include <string_view>

#include "harness/base/bytes.hpp"
#include "harness/base/mapping.hpp"

namespace vpmu::direct {

// Members throw std::out_of_range for bytes that lie outside it.
class GuestMemory {
 public:
  explicit GuestMemory(std::size_t size) : mapping_(size) {}

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return mapping_.bytes(); }

  [[nodiscard]] std::string read(std::uint64_t address, std::size_t size) const;
  void write(std::uint64_t address, std::string_view data) const;

  template <PlainData T>
  [[nodiscard]] T read(std::uint64_t address) const {
    return first_in<T>(read(address, sizeof(T)));
  }

  // Returns its entry point.
  [[nodiscard]] std::uint64_t load_elf(std::string_view file) const;

 private:
  [[nodiscard]] std::span<std::uint8_t> range(std::uint64_t address, std::size_t size) const;

  Mapping mapping_;
};

}  // namespace vpmu::direct
