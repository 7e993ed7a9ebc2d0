// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/cache_limit.hpp"
#include "harness/base/errors.hpp"
#include "harness/host/facts/qemu.hpp"
#include "harness/lab/debian/apt.hpp"
#include "harness/lab/debian/stacks.hpp"

namespace vpmu::lab {
namespace {

std::string kvm_module(Vendor vendor) { return fmt::format("kvm_{}", name_of(vendor)); }

bool is_kvm_module(const fs::path& file, Vendor vendor) {
  return Module::read(file).name == kvm_module(vendor);
}

std::optional<Vendor> vendor_of_modules(const Options& options) {
  const auto has = [&](Vendor vendor) {
    return std::ranges::any_of(options.modules,
                               [&](const fs::path& file) { return is_kvm_module(file, vendor); });
  };
  if (has(Vendor::amd) == has(Vendor::intel)) return std::nullopt;
  return has(Vendor::amd) ? Vendor::amd : Vendor::intel;
}

const char* cpu_of_release_0_1(const Options& options, Vendor vendor, bool pebs_overshoots) {
  if (vendor == Vendor::amd) return "synthetic-milan";
  if (options.noise_seed) return "synthetic-snow-ridge";
  return pebs_overshoots ? "synthetic-skylake-stepping-3" : "synthetic-skylake";
}

const model::CpuProfile& profile_for(const Options& options, Vendor vendor, bool pebs_overshoots) {
  if (options.cpu) return model::cpu_profile(*options.cpu);
  if (options.cpus_of_release_0_1)
    return model::cpu_profile(cpu_of_release_0_1(options, vendor, pebs_overshoots));
  return vendor == Vendor::intel && pebs_overshoots ? model::cpu_profile_without_pebs_isolation()
                                                    : model::default_cpu_profile(vendor);
}

}  // namespace

void check_files(const Options& options) {
  // The kernel takes 2048 bytes, and cuts off the rest without a word.
  constexpr std::size_t max_appended_bytes = 1500;
  const std::string appended = fmt::format("{}", fmt::join(options.append, " "));
  if (appended.size() > max_appended_bytes) {
    throw SetupError("--append takes up to {} bytes in all", max_appended_bytes);
  }
  cache_limit();  // a wrong one is better refused now than at the end of the run
  if (options.qemu) host::Qemu::inspect(options.qemu);
  std::map<std::string, fs::path> modules;
  for (const fs::path& file : options.modules) {
    const auto& [name, first] = *modules.emplace(Module::read(file).name, file).first;
    if (fs::equivalent(first, file)) continue;
    throw SetupError("{} and {} are both the module {}; give one", first.string(), file.string(),
                     name);
  }
  if (options.kernel && !names_a_version(*options.kernel)) {
    Kernel::find(*options.kernel, options.modules);
  }
}

std::optional<Vendor> required_vendor(const Options& options) {
  if (options.cpu) return model::cpu_profile(*options.cpu).pmu.vendor;
  return vendor_of_modules(options);
}

std::string stack_of(const Options& options) {
  if (options.stack) return *options.stack;
  if (!can_fetch_from_debian()) return local_stack;
  if (!options.kernel && !options.modules.empty()) {
    const auto built_for = parse_version(Module::read(options.modules.front()).release);
    for (const Stack& stack : stacks()) {
      if (built_for && built_for == parse_version(stack.kernel)) return stack_or_newer(stack.name);
    }
  }
  return stack_or_newer(stacks().front().name);
}

HostSpec host_spec_for(const Options& options, Vendor vendor) {
  if (const auto needed = vendor_of_modules(options); needed && needed != vendor) {
    throw SetupError("{} cannot be loaded in lab-{}", kvm_module(*needed), name_of(vendor));
  }
  const Stack& stack = lab::stack(stack_of(options));
  HostSpec spec{.stack = without_or_newer(stack.name),
                .allows_newer = stack.allows_newer(),
                .kernel = options.kernel,
                .modules = options.modules,
                .qemu = options.qemu,
                .load = {kvm_module(vendor)}};
  const Vendor other = vendor == Vendor::amd ? Vendor::intel : Vendor::amd;
  std::erase_if(spec.modules, [&](const fs::path& file) { return is_kvm_module(file, other); });
  return spec;
}

model::Config cpu_for(const Options& options, Vendor vendor, bool pebs_overshoots) {
  const model::CpuProfile& cpu = profile_for(options, vendor, pebs_overshoots);
  if (cpu.pmu.vendor != vendor) {
    throw SetupError("the lab CPU {} does not suit a target for {}", cpu.name, name_of(vendor));
  }
  return {cpu, options.noise_seed};
}

std::vector<std::string> kernel_arguments_for(const Options& options,
                                              const model::CpuProfile& cpu) {
  if (options.mediated && !cpu.pmu.can_be_mediated()) {
    throw SetupError(
        "the mediated PMU needs Intel's PMU version 4 or AMD's PerfMonV2, and the lab CPU {} has "
        "neither",
        cpu.name);
  }
  // The NMI watchdog's event watches guests too, so no mediated guest could start beside it.
  const bool watchdog = options.noise_seed && !options.mediated;
  std::vector words{fmt::format("nmi_watchdog={}", watchdog ? 1 : 0)};
  if (options.mediated) words.push_back(kvm_module(cpu.pmu.vendor) + ".enable_mediated_pmu=1");
  words.insert(words.end(), options.append.begin(), options.append.end());
  return words;
}

model::Config cpu_for_bare_model(const Options& options, Vendor vendor) {
  return cpu_for(options, vendor, options.cpus_of_release_0_1);
}

}  // namespace vpmu::lab
