// SPDX-License-Identifier: GPL-2.0-or-later
// This header is the one place that decides whose PMU architecture a CPU follows.
//
// It is all inline, because the Linux agent needs it and does not link this folder's library.
#pragma once

#include <cpuid.h>

#include <array>
#include <bit>
#include <string_view>

#include "harness/arch/x86/pmu/cpuid.hpp"

namespace vpmu {

// Returns the vendor that CPUID's leaf 0 names. Linux drives Hygon's PMU with AMD's driver. Centaur
// and Zhaoxin have Intel's architectural PMU, which they enumerate in leaf 0xA.
inline Vendor vendor_of(const CpuidResult& leaf_0) {
  const auto letters =
      std::bit_cast<std::array<char, 12>>(std::array{leaf_0.ebx, leaf_0.edx, leaf_0.ecx});
  const std::string_view name(letters.data(), letters.size());
  if (name == "AuthenticAMD" || name == "HygonGenuine") return Vendor::amd;
  if (name == "GenuineIntel" || name == "CentaurHauls" || name == "  Shanghai  ")
    return Vendor::intel;
  return Vendor::unknown;
}

// Returns the vendor of the CPU that this thread runs on.
inline Vendor native_vendor() {
  CpuidResult words;
  __cpuid(leaf::vendor, words.eax, words.ebx, words.ecx, words.edx);
  return vendor_of(words);
}

}  // namespace vpmu
