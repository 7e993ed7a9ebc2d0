// SPDX-License-Identifier: GPL-2.0-or-later
// A target says where guests run. docs/running.md says what each target shows.
#pragma once

#include <string>
#include <string_view>

namespace vpmu {

enum class TargetKind { automatic, kvm, lab, model, self };

struct Target {
  TargetKind kind = TargetKind::automatic;
  std::string family{};  // Only an emulated target has a PMU family, such as "amd".

  [[nodiscard]] bool is_lab() const { return kind == TargetKind::lab; }
  [[nodiscard]] bool is_bare_model() const { return kind == TargetKind::model; }
  [[nodiscard]] bool is_emulated() const { return is_lab() || is_bare_model(); }
  [[nodiscard]] bool has_kvm() const { return kind == TargetKind::kvm || is_lab(); }
  [[nodiscard]] bool tests_this_machine() const {
    return kind == TargetKind::kvm || kind == TargetKind::self;
  }
};

// Returns the spelling that --target takes and that results store, such as "lab-amd".
std::string name_of(const Target& target);

// Reads that spelling. It accepts any family, because results may come from a later release. A name
// that it does not know gives TargetKind::automatic.
Target target_named(std::string_view name);

}  // namespace vpmu
