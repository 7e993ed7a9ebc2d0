// SPDX-License-Identifier: GPL-2.0-or-later
// Which CPUs the calling thread may run on. Unlike one cpu_set_t, this serves past 1024 of them.
#pragma once

#include <vector>

namespace vpmu::perf {

std::vector<unsigned> allowed_cpus();

// Returns -1, and sets errno, if the kernel refuses.
int allow_cpus(const std::vector<unsigned>& cpus);

}  // namespace vpmu::perf
