// SPDX-License-Identifier: GPL-2.0-or-later
// Skips a test that needs more counters than the host's own perf events leave. That is decided
// before the test judges what it saw, so no failure ever turns into a skip.
#pragma once

#include <optional>
#include <string>

#include "harness/host/facts.hpp"

namespace vpmu {

class CounterContention {
 public:
  // Without a KVM host, there is none.
  explicit CounterContention(std::optional<host::Facts> host);

  // Throws Unsupported if the host leaves fewer.
  void require(unsigned counters);

  // For a test that failed: says so if the host has meanwhile taken counters that it needed.
  std::optional<std::string> arose_during_test();

  // Returns whether require() cut the test short.
  bool end_test();

 private:
  // Asks perf again, which visits every CPU.
  [[nodiscard]] bool host_now_leaves_too_few();
  [[nodiscard]] bool is_too_few() const;
  [[nodiscard]] std::string describe() const;

  std::optional<host::Facts> host_;
  unsigned left_ = 0;
  unsigned needed_ = 0;
  bool skipped_ = false;
};

}  // namespace vpmu
