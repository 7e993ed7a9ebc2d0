// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/trace/exit_tally.hpp"

#include <utility>

namespace vpmu::trace {

ExitStats& ExitStats::operator+=(const ExitStats& other) {
  count += other.count;
  timed += other.timed;
  total += other.total;
  shortest = std::min(shortest, other.shortest);
  longest = std::max(longest, other.longest);
  return *this;
}

ExitsByReason VmExits::all_vcpus() const {
  ExitsByReason sum;
  for (const auto& [vcpu, reasons] : vcpus) {
    for (const auto& [reason, stats] : reasons) sum[reason] += stats;
  }
  return sum;
}

void ExitTally::exited(pid_t thread, unsigned vcpu, std::string_view reason, Nanoseconds time) {
  ++report_.events;
  Thread& state = threads_[thread];
  if (state.vm == nullptr) {
    const host::VmProcess vm = vm_of_(thread);
    state.vm = &report_.vms.try_emplace(vm.pid, VmExits{vm.name, {}}).first->second;
  }
  ExitsByReason& reasons = state.vm->vcpus[vcpu];
  auto stats = reasons.find(reason);
  if (stats == reasons.end()) stats = reasons.emplace(reason, ExitStats{}).first;
  ++stats->second.count;
  state.open_exit = &stats->second;
  state.exited_at = time;
}

void ExitTally::entered(pid_t thread, Nanoseconds time) {
  ++report_.events;
  const auto state = threads_.find(thread);
  if (state == threads_.end() || time < state->second.exited_at) return;
  const Nanoseconds spent = time - state->second.exited_at;
  if (ExitStats* stats = std::exchange(state->second.open_exit, nullptr)) {
    *stats += {.timed = 1, .total = spent, .shortest = spent, .longest = spent};
  }
}

void ExitTally::forget_open_exits() {
  for (auto& [thread, state] : threads_) state.open_exit = nullptr;
}

}  // namespace vpmu::trace
