// SPDX-License-Identifier: GPL-2.0-or-later
// These functions search constant tables whose rows have a `name`.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace vpmu {

// A table of these rows pairs each enumerator with the name that users and files know it by.
template <typename Enum>
struct Named {
  Enum value;
  const char* name;
};
template <typename Enum>
Named(Enum, const char*) -> Named<Enum>;

std::vector<std::string> names_in(const auto& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

// Throws std::out_of_range for an unknown name, so the caller must have validated a user's input.
const auto& row_named(const auto& table, std::string_view name) {
  for (const auto& row : table) {
    if (row.name == name) return row;
  }
  throw std::out_of_range("no row is named '" + std::string(name) + "'");
}

// Returns the row that has this `value`. The table must have a row for every enumerator.
constexpr const auto& row_for(const auto& table, auto value) {
  for (const auto& row : table) {
    if (row.value == value) return row;
  }
  throw std::out_of_range("an enumerator is missing from its table");
}

}  // namespace vpmu
