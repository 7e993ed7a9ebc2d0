// SPDX-License-Identifier: GPL-2.0-or-later
// This header names an x86 hypervisor by its CPUID signature.
#pragma once

#include <optional>

#include "harness/arch/x86/pmu/cpuid.hpp"
#include "harness/host/probe/hypervisor.hpp"

namespace vpmu::probe {

// Returns nothing on bare metal.
std::optional<Hypervisor> identify_hypervisor(const Cpuid& cpuid);

}  // namespace vpmu::probe
