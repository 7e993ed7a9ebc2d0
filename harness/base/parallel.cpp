// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace vpmu {

void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t index = 0; (index = next++) < count;) task(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min(count, threads));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
}

}  // namespace vpmu
