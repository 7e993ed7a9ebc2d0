// SPDX-License-Identifier: GPL-2.0-or-later
// Experiments in a guest, for properties that CPUID does not report.
#pragma once

#include "harness/guest/agent/guest.hpp"

namespace vpmu {

// Whether this CPU counts a VM entry as an event of the guest's. Each experiment takes a difference
// in which every instruction that KVM emulates cancels out. A difference that entries cannot
// explain is a fault of KVM's, and widens no tolerance.
CountedEntries measure_counted_entries(Guest& guest);

// Whether KVM runs with force_emulation_prefix.
bool can_force_emulation(Guest& guest);

}  // namespace vpmu
