// SPDX-License-Identifier: GPL-2.0-or-later
// Intel's processor event-based sampling (SDM 3B, 20.9).
#pragma once

#include "harness/arch/x86/model/config.hpp"
#include "harness/arch/x86/model/state.hpp"

namespace vpmu::model {

// The four groups of an adaptive record, and how many branch records it holds.
inline constexpr std::uint64_t pebs_data_config_bits = 0xff00'000f;

// Their global bits. Fixed counters have PEBS only where it is adaptive.
std::uint64_t counters_with_pebs(const Capabilities& pmu);

// Those of `overflowed` that have PEBS on now owe a record, with the running block's address.
void arm_pebs_record(const Config& config, State& state, std::uint64_t overflowed);

enum class RecordOutcome { written, reached_threshold, buffer_full, unmapped };

// Writes one record for `counters`, through the current address space, and reloads them. In it,
// RFLAGS, the XMM registers and all that concerns memory accesses are 0.
RecordOutcome write_pebs_record(const Capabilities& pmu, State& state, const LabPmuCpu& cpu,
                                std::uint64_t counters);

}  // namespace vpmu::model
