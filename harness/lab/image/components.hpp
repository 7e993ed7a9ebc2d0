// SPDX-License-Identifier: GPL-2.0-or-later
// How a file that is under test appears in results.
#pragma once

#include "harness/lab/image/kernel.hpp"
#include "harness/results/result.hpp"

namespace vpmu::lab {

Component component_of(const fs::path& file, Origin origin);
Component component_of(const Kernel& kernel, Origin origin);

// The running kernel and its KVM modules, by their build ids. Their files may have changed since.
Components components_of_running_kernel();

}  // namespace vpmu::lab
