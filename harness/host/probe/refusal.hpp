// SPDX-License-Identifier: GPL-2.0-or-later
// What it is that refuses perf_event_open(). Several mechanisms give the same errno.
#pragma once

#include "harness/host/perf/checkup.hpp"
#include "harness/host/probe/obstacle.hpp"
#include "harness/host/probe/surroundings.hpp"

namespace vpmu::probe {

// Nothing if this process may watch its own user mode.
std::optional<Obstacle> why_perf_is_refused(const perf::Checkup::Access& seen,
                                            const Surroundings& here);

// Nothing if it may watch whole CPUs.
std::optional<Obstacle> why_cpus_are_refused(const perf::Checkup::Access& seen,
                                             const Surroundings& here);

// For a check that came to no end.
std::string describe(const perf::Ending& ending);

}  // namespace vpmu::probe
