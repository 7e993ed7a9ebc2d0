// SPDX-License-Identifier: GPL-2.0-or-later
// This file estimates how many lab hosts this machine can run side by side.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::lab {

// Each lab host keeps one core busy, and takes up to 1.5 GiB. A container sees all of the machine's
// cores and memory, so the limits of its cgroup count too. The result is at least 1.
unsigned hosts_that_fit(const fs::path& cgroup = "/sys/fs/cgroup");

}  // namespace vpmu::lab
