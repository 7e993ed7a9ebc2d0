// SPDX-License-Identifier: GPL-2.0-or-later
// GuestMemory is a guest's RAM. Addresses come from the guest, so each access is checked.
#pragma once

#include <string>
#include <string_view>

#include "harness/base/bytes.hpp"
#include "harness/base/mapping.hpp"

namespace vpmu::direct {

// The members throw std::out_of_range for bytes that lie outside the memory.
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

  // Loads an ELF file, and returns its entry point.
  [[nodiscard]] std::uint64_t load_elf(std::string_view file) const;

 private:
  [[nodiscard]] std::span<std::uint8_t> range(std::uint64_t address, std::size_t size) const;

  Mapping mapping_;
};

}  // namespace vpmu::direct
