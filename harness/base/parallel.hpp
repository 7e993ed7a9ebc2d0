// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>

namespace vpmu {

// Calls `task` with each index below `count`, on up to `threads` threads. The tasks start in the
// order of their indices. Once a task has thrown, no other starts, and the exception is rethrown.
void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& task);

}  // namespace vpmu
