// SPDX-License-Identifier: GPL-2.0-or-later
// This file makes the model a shared library, which the lab emulator loads.
#include <cstdio>
#include <optional>

#include "harness/arch/x86/model/pmu.hpp"

namespace vpmu::model {
namespace {

// These are set once, before the emulator starts any CPU.
std::optional<Parameters> parameters;

constexpr LabPmuModel entry_points{
    .amend_cpuid =
        [](std::uint32_t number, std::uint32_t subleaf, std::uint32_t* words) {
          const CpuidResult result = amend_cpuid(parameters->config.cpu, number, subleaf,
                                                 {words[0], words[1], words[2], words[3]});
          words[0] = result.eax;
          words[1] = result.ebx;
          words[2] = result.ecx;
          words[3] = result.edx;
        },
    .read_msr =
        [](const LabPmuCpu* cpu, std::uint32_t msr, std::uint64_t* value) {
          return Pmu(*parameters, *cpu).read_msr(Msr{msr}, *value);
        },
    .write_msr =
        [](const LabPmuCpu* cpu, std::uint32_t msr, std::uint64_t value) {
          return Pmu(*parameters, *cpu).write_msr(Msr{msr}, value);
        },
    .rdpmc = [](const LabPmuCpu* cpu, std::uint32_t index,
                std::uint64_t* value) { return Pmu(*parameters, *cpu).rdpmc(index, *value); },
    .poll = [](const LabPmuCpu* cpu,
               LabPmuPollResult* result) { *result = Pmu(*parameters, *cpu).poll(); },
};

}  // namespace
}  // namespace vpmu::model

const LabPmuModel* lab_pmu_open(const char* config) {
  const auto parsed = vpmu::model::parse_config(config);
  if (!parsed) {
    std::fprintf(stderr, "the PMU model does not understand '%s'\n", config);
    return nullptr;
  }
  vpmu::model::parameters.emplace(*parsed);
  return &vpmu::model::entry_points;
}
