// SPDX-License-Identifier: GPL-2.0-or-later
// How a file that is under test appears in results.
#pragma once

#include "harness/results/result.hpp"
#include "harness/sysroot/kernel.hpp"

namespace vpmu::sysroot {

Part part_of(const fs::path& file, Origin origin);
Part part_of(const Kernel& kernel, Origin origin);

// The running kernel and its KVM modules, by their build ids. Their files may have changed since.
Parts parts_of_running_kernel();

}  // namespace vpmu::sysroot
