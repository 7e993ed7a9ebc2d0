// SPDX-License-Identifier: GPL-2.0-or-later
// What the user asked for, as the command line gave it. make_plan() decides what it means.
#pragma once

#include "harness/lab/boot/options.hpp"
#include "harness/runner/explore/rounds.hpp"
#include "harness/runner/fixture/platform.hpp"
#include "harness/runner/plan/target.hpp"

namespace vpmu {

struct RunRequest {
  Target target = Target::automatic;
  std::vector<Area> areas{};
  std::vector<std::string> filters{};
  std::vector<fs::path> tests{};          // folders of reproducers, to add to the suites
  std::vector<std::string> cpu_models{};  // none: the host's CPU
  std::optional<std::string> vmm{};
  std::optional<std::string> connect{};
  lab::Options lab{};                   // its QEMU is also the one under test on the target `kvm`
  std::vector<std::string> lab_cpus{};  // for a verb that takes several, in place of `lab.cpu`
  std::optional<std::string> guest_kernel{};
  std::optional<Version> upstream_version{};
  Settings settings{};
  std::optional<unsigned> jobs{};
  std::vector<fs::path> known_issues{};
  std::optional<fs::path> tolerances{};
  bool no_default_known_issues = false;
  std::optional<fs::path> required{};
  std::optional<fs::path> must_pass{};
  std::optional<fs::path> baseline{};
  bool resume = false;
  bool dry_run = false;
  fs::path out = "results";

  // Either of these takes the place of the suites.
  std::optional<fs::path> reproducer{};
  std::optional<explore::Options> exploration{};
};

}  // namespace vpmu
