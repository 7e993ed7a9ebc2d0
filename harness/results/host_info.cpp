// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/host_info.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/results/target.hpp"

namespace vpmu {

std::string short_hash(const std::string& hash) {
  constexpr std::size_t digits_shown = 8;
  return hash.substr(hash.find(':') + 1, digits_shown);
}

bool HostInfo::has_cpu(const std::string& glob) const {
  const std::string numbers = fmt::format("family {} model {}", family, model);
  return matches_glob(glob, cpu) || matches_glob(glob, lab_cpu) || matches_glob(glob, numbers) ||
         matches_glob(glob, fmt::format("{} stepping {}", numbers, stepping));
}

std::vector<std::string> HostInfo::replaced_modules() const {
  std::vector<std::string> modules;
  for (const auto& [module, component] : components) {
    if (component.replaced && module.ends_with(".ko"))
      modules.push_back(fmt::format("{} ({})", module, short_hash(component.hash)));
  }
  return modules;
}

std::string HostInfo::describe_kernel() const {
  std::vector<std::string> changes;
  if (mediated) changes.emplace_back("the mediated PMU");
  for (const std::string& module : replaced_modules()) changes.push_back("another " + module);
  if (!appended.empty()) changes.push_back(appended);
  if (kernel_version_is_stated) changes.push_back("the stated version " + to_text(kernel_version));
  return changes.empty() ? kernel : fmt::format("{} with {}", kernel, joined(changes, " and "));
}

bool HostInfo::is_a_lab_host() const { return target_named(target).is_lab(); }

bool HostInfo::is_the_bare_model() const { return target_named(target).is_bare_model(); }

bool HostInfo::tests_its_own_pmu() const { return target_named(target).kind == TargetKind::self; }

bool HostInfo::is_the_users_machine() const { return target_named(target).tests_this_machine(); }

}  // namespace vpmu
