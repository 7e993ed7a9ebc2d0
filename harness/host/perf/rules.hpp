// SPDX-License-Identifier: GPL-2.0-or-later
// These rules say what Linux's perf must make of an attr. They follow perf_event_open(2),
// x86_pmu_hw_config() and, for a sampler, forward_event_to_ibs() and perf_ibs_init().
#pragma once

#include "harness/host/perf/experiment.hpp"

namespace vpmu::perf {

// Returns the errno with which the kernel must refuse the cycles event, or 0 if it must open.
int expected_errno(const Attr& attr, const KernelSupport& support, Scope scope = Scope::task);

// Returns the remedy if this process may not open the event.
std::optional<std::string> missing_right(const Attr& attr, Scope scope,
                                         const KernelSupport& support);

// Returns what is wrong with the outcome of one cycles event, if anything is. The workload must
// have run outside any guest of that kernel, in both rings, and for several periods in user mode.
// Some CPUs heed exclude_host only while virtualization is on, which `hosts_a_vm` vouches for.
std::optional<std::string> violation_in(const Measurement& outcome, const Experiment& request,
                                        const KernelSupport& support, bool hosts_a_vm);

}  // namespace vpmu::perf
