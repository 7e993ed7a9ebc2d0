// SPDX-License-Identifier: GPL-2.0-or-later
// CPUID, and what it says of the CPU itself.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "harness/arch/x86/pmu/registers.hpp"

namespace vpmu {

struct CpuidResult {
  std::uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
  bool operator==(const CpuidResult&) const = default;
};

// Answers subleaf 0 of a leaf, for the host or for a guest.
using Cpuid = std::function<CpuidResult(std::uint32_t leaf)>;

namespace leaf {
inline constexpr std::uint32_t vendor = 0;
inline constexpr std::uint32_t features = 1;
inline constexpr std::uint32_t more_features = 7;
inline constexpr std::uint32_t intel_pmu = 0xa;
inline constexpr std::uint32_t intel_pmu_extension = 0x23;
inline constexpr std::uint32_t hypervisor = 0x4000'0000;
inline constexpr std::uint32_t extended_limit = 0x8000'0000;
inline constexpr std::uint32_t extended_features = 0x8000'0001;
inline constexpr std::uint32_t brand = 0x8000'0002;  // and the next two
inline constexpr std::uint32_t ibs = 0x8000'001b;
inline constexpr std::uint32_t amd_pmu = 0x8000'0022;
}  // namespace leaf

namespace feature {
inline constexpr std::uint32_t ebx_lock_elision = 1U << 4;
inline constexpr std::uint32_t ebx_transactions = 1U << 11;
inline constexpr std::uint32_t ecx_64_bit_debug_store = 1U << 2;
inline constexpr std::uint32_t ecx_vmx = 1U << 5;
inline constexpr std::uint32_t ecx_perf_capabilities = 1U << 15;
inline constexpr std::uint32_t ecx_hypervisor = 1U << 31;
inline constexpr std::uint32_t edx_debug_store = 1U << 21;
inline constexpr std::uint32_t extended_ecx_svm = 1U << 2;
inline constexpr std::uint32_t extended_ecx_ibs = 1U << 10;
inline constexpr std::uint32_t extended_ecx_core_counters = 1U << 23;
inline constexpr std::uint32_t ibs_eax_ring_filters = 1U << 15;
}  // namespace feature

// Of the CPU that this thread runs on.
CpuidResult native_cpuid(std::uint32_t number);

// The name in a leaf of the hypervisor's.
std::string hypervisor_signature(const Cpuid& cpuid, std::uint32_t number);

// All zero for a leaf past the limit, where a CPU may answer with another leaf's data.
CpuidResult leaf_if_present(const Cpuid& cpuid, std::uint32_t number);

struct CpuIdentity {
  Vendor vendor = Vendor::intel;
  std::string brand{};
  unsigned family = 0;
  unsigned model = 0;
  unsigned stepping = 0;
  bool hybrid = false;
  std::string hypervisor{};  // its signature; empty on bare metal

  [[nodiscard]] bool is_emulated() const { return hypervisor == "TCGTCGTCGTCG"; }
};

CpuIdentity identify_cpu(const Cpuid& cpuid);

}  // namespace vpmu
