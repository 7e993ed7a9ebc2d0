// SPDX-License-Identifier: GPL-2.0-or-later
// A lab host: a real kernel with real KVM, on the emulated PMU.
#pragma once

#include <functional>

#include "harness/arch/x86/model/config.hpp"
#include "harness/base/wait.hpp"
#include "harness/lab/image/host_spec.hpp"

namespace vpmu::lab {

// Of a dead kernel's console, where no file keeps it. That is enough for an oops and its call
// trace.
inline constexpr std::size_t console_lines_shown = 100;

// The first line of each console that Boot::on_console gets; see foreign_files.hpp.
inline constexpr const char* console_mark = "vpmucheck: the console of an emulated lab host\n";

// For a wait on a person.
inline constexpr Seconds no_limit = 24h * 365;

// libvirt takes seconds to probe QEMU, so a lab host may be given what an earlier one found.
enum class CapabilityCache {
  none,
  same_kvm,     // the very same kernel and modules
  same_series,  // such as any 6.12
};

// One boot of a lab host, to run one command.
struct Boot {
  fs::path emulator{};
  model::Config cpu{};
  unsigned cpus = 1;
  std::vector<std::string> kernel_arguments{};
  std::optional<fs::path> disk{};  // a raw image, which the lab host sees as /dev/sda
  bool uses_snapshot = false;      // restores one, or else leaves one for the next boot
  CapabilityCache capability_cache = CapabilityCache::none;
  bool waits_for_gdb = false;          // once KVM is loaded. Then no wait has a limit
  std::optional<fs::path> terminal{};  // a socket that /dev/ttyS2 is to connect to

  std::vector<std::string> command{};
  bool starts_early = false;  // and waits at the gate: see frames.hpp
  fs::path directory = "/";
  Seconds timeout = 10min;  // between two pieces of the command's output

  std::function<void(std::string_view)> on_output{};
  std::function<void(std::string_view)> on_errors{};
  std::function<void(const std::string&)> on_console{};  // once, however the boot ends
};

// Returns the command's exit status. Throws SetupError if the host does not come up, and VmDied if
// it dies later. Several threads may call this at once.
[[nodiscard]] int run_in_lab_host(Sysroot sysroot, const Boot& boot);

}  // namespace vpmu::lab
