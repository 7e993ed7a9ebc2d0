// SPDX-License-Identifier: GPL-2.0-or-later
// For tables whose rows have a `name`.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace vpmu {

std::vector<std::string> names_in(const auto& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

// The command line has checked the name by now, so an unknown one is a mistake of ours.
const auto& row_named(const auto& table, std::string_view name) {
  for (const auto& row : table) {
    if (row.name == name) return row;
  }
  throw std::out_of_range("no row is named '" + std::string(name) + "'");
}

}  // namespace vpmu
