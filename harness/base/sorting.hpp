// SPDX-License-Identifier: GPL-2.0-or-later
// std::stable_sort() is slow to compile, again for each type that it sorts. These functions
// instantiate it once, for indices.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace vpmu {

// Returns the indices below `count` in stable order.
std::vector<std::size_t> sorted_indices(
    std::size_t count, const std::function<bool(std::size_t, std::size_t)>& comes_before);

template <typename T>
void sort_stably(std::vector<T>& items, const auto& comes_before) {
  const auto by_index = [&](std::size_t one, std::size_t other) {
    return comes_before(items[one], items[other]);
  };
  std::vector<T> sorted;
  for (const std::size_t index : sorted_indices(items.size(), by_index))
    sorted.push_back(std::move(items[index]));
  items.swap(sorted);
}

}  // namespace vpmu
