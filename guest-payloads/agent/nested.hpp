// SPDX-License-Identifier: GPL-2.0-or-later
// A guest of the agent's own, on SVM. It shares the agent's page tables and interrupt handlers.
#pragma once

#include <cstdint>

namespace vpmu::agent {

// Fills in this CPU's VMCB, but for the RIP, RSP and RFLAGS that a program gives it. This only
// writes to memory, so it needs no SVM.
void prepare_nested_guest(std::uint32_t cpu);

}  // namespace vpmu::agent
