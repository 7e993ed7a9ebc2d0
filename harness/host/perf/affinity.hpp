// SPDX-License-Identifier: GPL-2.0-or-later
// These functions get and set the CPUs that the calling thread may run on. Unlike a single
// cpu_set_t, they work with more than 1024 CPUs.
#pragma once

#include <vector>

namespace vpmu::perf {

std::vector<unsigned> allowed_cpus();

// Returns -1, and sets errno, if the kernel refuses.
int allow_cpus(const std::vector<unsigned>& cpus);

}  // namespace vpmu::perf
