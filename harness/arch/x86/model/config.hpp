// SPDX-License-Identifier: GPL-2.0-or-later
// Which CPU the model emulates, and how the emulator is told.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "harness/arch/x86/model/cpu_profiles.hpp"

namespace vpmu::model {

struct Config {
  CpuProfile cpu{};
  // With a seed, counts and PMIs vary as they do on real CPUs (see activity.hpp).
  std::optional<std::uint64_t> noise_seed{};

  [[nodiscard]] bool overflows_late() const { return noise_seed && cpu.overflows_late; }

  bool operator==(const Config&) const = default;
};

// The profile's name, then ":SEED" if there is noise.
std::string to_text(const Config& config);
std::optional<Config> parse_config(std::string_view text);

// Adds the PMU to what the emulator's own CPUID says.
CpuidResult amend_cpuid(const CpuProfile& cpu, std::uint32_t number, CpuidResult result);

}  // namespace vpmu::model
