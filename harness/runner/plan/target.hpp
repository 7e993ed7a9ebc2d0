// SPDX-License-Identifier: GPL-2.0-or-later
// Where guests run. docs/running.md says what each target shows.
#pragma once

#include <array>

#include "harness/arch/x86/pmu/cpuid.hpp"

namespace vpmu {

enum class Target { automatic, kvm, lab_amd, lab_intel, model_amd, model_intel, self };
inline constexpr std::array target_names{"auto",      "kvm",         "lab-amd", "lab-intel",
                                         "model-amd", "model-intel", "self"};

inline const char* name_of(Target target) {
  return target_names.at(static_cast<std::size_t>(target));
}

inline bool is_lab(Target target) {
  return target == Target::lab_amd || target == Target::lab_intel;
}

inline bool is_bare_model(Target target) {
  return target == Target::model_amd || target == Target::model_intel;
}

// Whose PMU a lab or model target emulates.
inline Vendor vendor_of(Target target) {
  return target == Target::lab_amd || target == Target::model_amd ? Vendor::amd : Vendor::intel;
}

}  // namespace vpmu
