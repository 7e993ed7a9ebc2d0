// SPDX-License-Identifier: GPL-2.0-or-later
// What Linux's perf must make of an attr: perf_event_open(2), x86_pmu_hw_config() and, for AMD,
// forward_event_to_ibs() and perf_ibs_init().
#pragma once

#include "harness/host/perf/experiment.hpp"

namespace vpmu::perf {

// For the cycles event. 0 if it must open.
int expected_errno(const Attr& attr, const KernelSupport& support, Scope scope = Scope::task);

// The remedy, if this process may not open the event.
std::optional<std::string> missing_right(const Attr& attr, Scope scope,
                                         const KernelSupport& support);

// What is wrong with the outcome of one cycles event, if anything. The workload must have run
// outside any guest of that kernel's, in both rings, and for several periods in user mode.
// AMD's CPUs heed exclude_host only while SVM is on, which `hosts_a_vm` vouches for.
std::optional<std::string> fault_in(const Measurement& outcome, const Experiment& request,
                                    const KernelSupport& support, bool hosts_a_vm);

}  // namespace vpmu::perf
