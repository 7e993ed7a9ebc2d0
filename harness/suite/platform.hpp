// SPDX-License-Identifier: GPL-2.0-or-later
// Where tests run, and the user's choices that tests must know.
#pragma once

#include <functional>

#include "harness/host/facts.hpp"
#include "harness/perf/kernel_log.hpp"
#include "harness/results/result.hpp"
#include "harness/vm/backends.hpp"

namespace vpmu {

inline constexpr unsigned max_repeats = 100'000;

// An emulated CPU is held to its own profile, where that is stricter than the bounds for silicon.
struct EmulatedCpu {
  std::string name{};
  std::uint64_t max_skid = 0;
  bool overflows_late = false;
};

struct Settings {
  std::optional<fs::path> perf{};
  bool dedicated_host = false;
  Seconds soak = 2s;
  unsigned repeat = 1;
  std::optional<EmulatedCpu> emulated_cpu{};
  bool trace = false;           // each failure gets a timeline
  bool keeps_programs = false;  // each test's evidence holds all that it ran
};

struct Platform {
  std::shared_ptr<VmBackend> backend{};         // none on the target `self`
  std::shared_ptr<VmBackend> direct_backend{};  // none without the right to /dev/kvm
  VmSpec domain{};                              // the bare guest, unless a test's Machine differs
  Version qemu{};
  std::optional<host::Facts> kvm_host{};  // nothing on the bare model
  Settings settings{};
  UserTolerance tolerance{};  // for this host
  // Makes a VM boot the Linux guest. Throws SetupError if no kernel can be had.
  std::function<void(VmSpec&)> load_linux{};

  // All pools share one reader of the host's log, so that each warning is seen exactly once. The
  // bare model involves no kernel, and has none.
  std::shared_ptr<perf::KernelLog> host_log{};
  std::string warnings_before_the_run{};  // from that log, one on each line

  [[nodiscard]] bool is_direct() const { return backend && backend == direct_backend; }
};

// One line for a reproducer's heading.
std::string describe(const Platform& platform, bool on_direct_vmm);

}  // namespace vpmu
