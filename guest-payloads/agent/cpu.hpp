// SPDX-License-Identifier: GPL-2.0-or-later
// Bringing a CPU up: descriptor tables, stacks, ring 3 and the local APIC.
#pragma once

#include <cstdint>

namespace vpmu::agent {

void set_up_this_cpu();

// Sends INIT and SIPI. The CPU enters agent_main; start only one at a time.
void start_cpu(std::uint32_t cpu);

}  // namespace vpmu::agent
