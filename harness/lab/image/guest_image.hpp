// SPDX-License-Identifier: GPL-2.0-or-later
// The Linux guest: a distribution's kernel, and an image with nothing but our agent.
#pragma once

#include "harness/guest/vm/vm.hpp"
#include "harness/lab/image/kernel.hpp"

namespace vpmu::lab {

// The kernel at `source`, with the modules that the agent's channel needs.
Kernel guest_kernel(const std::string& source);

// Makes `spec` boot it.
void load_linux(VmSpec& spec, const Kernel& kernel);

}  // namespace vpmu::lab
