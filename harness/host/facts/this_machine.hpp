// SPDX-License-Identifier: GPL-2.0-or-later
// This header has the questions about the running machine whose answers need no type of a CPU
// architecture. Plans and the lab use it in place of facts.hpp.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vpmu::host {

// Returns the CPUs that this process may run on.
std::vector<unsigned> usable_cpus();

// Returns the cause and its remedy if this process cannot open /dev/kvm.
std::optional<std::string> why_kvm_is_unusable();

// Returns the first reason why a guest that this process starts would get no PMU: /dev/kvm does not
// open, the machine has no PMU for guests, or the PMU `must_be_mediated` and is not.
std::optional<std::string> why_this_machine_gives_no_guest_pmu(bool must_be_mediated);

}  // namespace vpmu::host
