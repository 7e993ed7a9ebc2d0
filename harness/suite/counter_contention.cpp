// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/counter_contention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/host/contention.hpp"
#include "harness/vm/vm.hpp"

namespace vpmu {

CounterContention::CounterContention(std::optional<host::Facts> host)
    : host_(std::move(host)), left_(host_ ? host::counters_left_by_host(*host_) : 0) {}

void CounterContention::require(unsigned counters) {
  needed_ = std::max(needed_, counters);
  if (!is_too_few() || !host_now_leaves_too_few()) return;
  skipped_ = true;
  throw Unsupported("contention: " + describe());
}

std::optional<std::string> CounterContention::arose_during_test() {
  if (skipped_ || needed_ == 0 || !host_now_leaves_too_few()) return std::nullopt;
  return "contention began during the test: " + describe();
}

bool CounterContention::end_test() {
  needed_ = 0;
  return std::exchange(skipped_, false);
}

bool CounterContention::host_now_leaves_too_few() {
  if (host_) left_ = host::counters_left_by_host(*host_);
  return is_too_few();
}

// A guest that has more counters than its host is KVM's fault, and no contention.
bool CounterContention::is_too_few() const {
  return host_ && needed_ > left_ && left_ < host_->pmu.general_counters;
}

std::string CounterContention::describe() const {
  return fmt::format(
      "the test needs {} counters, and the host's own perf events (such as the NMI watchdog) "
      "leave {}",
      needed_, left_);
}

}  // namespace vpmu
