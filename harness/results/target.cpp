// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/target.hpp"

#include <array>

namespace vpmu {
namespace {

// The name of an emulated target goes on with its PMU family.
constexpr std::array<std::string_view, 5> target_prefixes{"auto", "kvm", "lab-", "model-", "self"};

}  // namespace

std::string name_of(const Target& target) {
  return std::string(target_prefixes.at(static_cast<std::size_t>(target.kind))) + target.family;
}

Target target_named(std::string_view name) {
  for (std::size_t index = 0; index < target_prefixes.size(); ++index) {
    const std::string_view prefix = target_prefixes.at(index);
    if (!name.starts_with(prefix)) continue;
    Target target{static_cast<TargetKind>(index), std::string(name.substr(prefix.size()))};
    if (target.is_emulated() != target.family.empty()) return target;
  }
  return {};
}

}  // namespace vpmu
