// SPDX-License-Identifier: GPL-2.0-or-later
// These functions convert plain data to bytes and back.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace vpmu {

template <typename T>
concept PlainData = std::is_trivially_copyable_v<T>;

std::string bytes_of(const PlainData auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// If `bytes` is too short, the remaining members keep their default values.
template <PlainData T>
T first_in(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

}  // namespace vpmu
