// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/sorting.hpp"

#include <algorithm>
#include <numeric>

namespace vpmu {

std::vector<std::size_t> sorted_indices(
    std::size_t count, const std::function<bool(std::size_t, std::size_t)>& comes_before) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, std::cref(comes_before));
  return indices;
}

}  // namespace vpmu
