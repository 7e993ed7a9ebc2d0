// SPDX-License-Identifier: GPL-2.0-or-later
// KVM borrows a guest's counters from the host's perf. If the host has pinned them
// for itself, the guest's stand still, and that is no fault of KVM's.
#pragma once

#include <optional>

#include "harness/base/handles.hpp"
#include "harness/host/facts/facts.hpp"

namespace vpmu::host {

enum class Priority { pinned, shared };

// An event that needs a general counter: for one CPU, or with none, for this thread.
// Empty if perf refuses.
UniqueFd take_general_counter(Vendor vendor, std::optional<unsigned> cpu, Priority claim);

// Counts this thread's branches over a short loop. Returns nothing if perf refuses.
std::optional<std::uint64_t> count_own_branches(Vendor vendor);

// How many general counters are free on the host's busiest CPU. Without the right to ask
// perf, only the NMI watchdog's is known to be taken. With the mediated PMU, a guest has them all.
unsigned counters_left_by_host(const Facts& facts);

// Keeps the calling thread on one CPU.
void move_to_cpu(unsigned cpu);

}  // namespace vpmu::host
