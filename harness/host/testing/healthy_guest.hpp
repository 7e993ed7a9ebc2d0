// SPDX-License-Identifier: GPL-2.0-or-later
// This header gives tests what the probe sees on a healthy guest, so that each can spoil one thing.
#pragma once

#include <array>
#include <bit>

#include "harness/base/testing/support.hpp"
#include "harness/host/perf/checkup.hpp"
#include "harness/host/probe/x86/hypervisors.hpp"

namespace vpmu {

inline perf::Checkup healthy_checkup(unsigned counters = 4) {
  constexpr perf::Ending finished{.finished = true};
  constexpr perf::Checkup::Sampled sampled{finished, 0, 10, 10};
  perf::Checkup seen{.access = {finished, true},
                     .counting = {finished, {}, counters, counters, 0, 0},
                     .sampling = sampled,
                     .rdpmc = {finished, true, 1000, 1100, 20},
                     .write = {finished, 300},
                     .precise_sampling = sampled,
                     .branch_records = sampled};
  seen.counting.events.fill({0, true, 100});
  return seen;
}

// Returns the hypervisor that has these signatures in its first and second range of leaves.
inline probe::Hypervisor hypervisor_named(std::string_view first, std::string_view second = "") {
  return *probe::identify_hypervisor([&](std::uint32_t number, std::uint32_t) {
    if (number == leaf::features) return CpuidResult{.ecx = feature::ecx_hypervisor};
    std::array<char, sizeof(CpuidResult)> bytes{};
    (number == leaf::hypervisor ? first : second).copy(&bytes[4], bytes.size() - 4);
    return std::bit_cast<CpuidResult>(bytes);
  });
}

}  // namespace vpmu
