// SPDX-License-Identifier: GPL-2.0-or-later
// This file describes the files under test as the components that results list.
#pragma once

#include "harness/lab/image/kernel.hpp"
#include "harness/results/result.hpp"

namespace vpmu::lab {

Component component_of(const fs::path& file, Origin origin);
Component component_of(const Kernel& kernel, Origin origin);

// Identifies the running kernel and its KVM modules by their build ids, because their files may
// have changed since they were loaded.
Components components_of_running_kernel();

}  // namespace vpmu::lab
