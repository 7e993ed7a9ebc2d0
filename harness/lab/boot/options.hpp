// SPDX-License-Identifier: GPL-2.0-or-later
// The user's choices for the lab, and the host and CPU that they come to.
#pragma once

#include "harness/arch/x86/model/config.hpp"
#include "harness/lab/image/host_spec.hpp"

namespace vpmu::lab {

struct Options {
  std::optional<std::string> stack{};
  std::optional<std::string> kernel{};  // a path or a version
  std::vector<fs::path> modules{};
  std::optional<fs::path> qemu{};     // under test, inside the lab host
  std::vector<std::string> append{};  // to the lab host's command line
  bool mediated = false;
  std::optional<std::string> cpu{};
  std::optional<std::uint64_t> noise_seed{};
  std::optional<fs::path> emulator_source{};
  bool cold_boot = false;
  bool gdb = false;
  bool cpus_of_release_0_1 = false;  // in place of the defaults, to resume a run that had those
  bool kernel_is_used_once = false;  // as in a bisection

  [[nodiscard]] bool uses_snapshots() const { return !cold_boot && !kernel_is_used_once; }
};

// Throws SetupError for a file that is missing or damaged. It fetches nothing.
void check_files(const Options& options);

// The only vendor that the options suit, if they name a CPU, or replace kvm-amd or kvm-intel.
std::optional<Vendor> required_vendor(const Options& options);

// The user's, or the one whose kernel their modules are for, or the first in the table. A stack
// that the user did not name allows newer versions. A machine that cannot fetch from Debian uses
// its own parts.
std::string stack_of(const Options& options);

// These two throw SetupError if the options need the other vendor. `pebs_overshoots` replaces
// Intel's default, and never a CPU that was named.
HostSpec host_spec_for(const Options& options, Vendor vendor);
model::Config cpu_for(const Options& options, Vendor vendor, bool pebs_overshoots);

// What the options add to the lab host's command line. Throws SetupError if `cpu` cannot have the
// mediated PMU that they ask for.
std::vector<std::string> kernel_arguments_for(const Options& options, const model::CpuProfile& cpu);

// For a guest that runs straight on the model.
model::Config cpu_for_bare_model(const Options& options, Vendor vendor);

}  // namespace vpmu::lab
