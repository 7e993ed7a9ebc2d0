// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/compare/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/arch/x86/model/cpu_profiles.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/manifest.hpp"

namespace vpmu::compare {

std::vector<Host> hosts_for(const std::vector<std::string>& cpus,
                            std::optional<bool> only_mediated) {
  std::vector<Host> hosts;
  for (const model::CpuProfile& cpu : model::cpu_profiles()) {
    // Intel's default brings the one without isolation along, where a test needs it.
    const bool is_usual =
        !cpu.is_synthetic() && cpu.name != model::cpu_profile_without_pebs_isolation().name;
    if (cpus.empty() ? !is_usual : std::ranges::count(cpus, cpu.name) == 0) continue;
    for (const bool mediated : {false, true}) {
      if (only_mediated.value_or(mediated) == mediated && (!mediated || cpu.pmu.can_be_mediated()))
        hosts.push_back({std::string(cpu.name), cpu.pmu.vendor, mediated});
    }
  }
  if (hosts.empty()) throw SetupError("none of those CPUs can have the mediated PMU");
  return hosts;
}

lab::Kernel kernel_for(const Host& host, const fs::path& folder) {
  return lab::Kernel::find(folder, {}, {fmt::format("kvm_{}", name_of(host.vendor))});
}

// If --config has built KVM in, its parameters are hidden in the compressed image.
bool can_run(const Host& host, const lab::Kernel& kernel) {
  return !host.mediated ||
         (!kernel.modules.empty() &&
          kernel.modules.back().content.find("parmtype=enable_mediated_pmu") != std::string::npos);
}

std::string content_key_of(const lab::Kernel& kernel) {
  std::string content = read_file(kernel.image);
  for (const lab::Module& module : kernel.modules) content += module.content;
  return content_key(content);
}

}  // namespace vpmu::compare
