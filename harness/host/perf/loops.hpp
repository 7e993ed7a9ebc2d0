// SPDX-License-Identifier: GPL-2.0-or-later
// Loops in user mode whose instructions are known. Each returns where it lies.
#pragma once

#include "harness/host/perf/samples.hpp"

namespace vpmu::perf {

// Two instructions a turn, one of them a branch.
Window spin(std::uint64_t turns);

// The same with a load.
Window spin_and_load(std::uint64_t turns);

// These two retire the same instructions and branches, but in a VM the first exits in each turn.
void spin_with_exits(std::uint64_t turns);
void spin_without_exits(std::uint64_t turns);

// Misses the cache in each turn, and mispredicts a branch in about every other.
void spin_and_miss(std::uint64_t turns);

}  // namespace vpmu::perf
