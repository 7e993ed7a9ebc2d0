// SPDX-License-Identifier: GPL-2.0-or-later
// A soak test or a bisection starts domains for hours, so starting one must leak nothing.
#include "ci/selftest/system/driver.hpp"
#include "harness/guest/agent/guest.hpp"
#include "harness/guest/vm/libvirt/backend.hpp"

namespace vpmu {
namespace {

std::ptrdiff_t entries_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

struct HeldResources {
  std::ptrdiff_t descriptors = entries_in("/proc/self/fd");
  // QEMU daemonizes, so the reaper becomes its parent.
  std::size_t processes =
      split(read_file(fmt::format("/proc/{0}/task/{0}/children", getppid())), ' ').size();
  long memory_kib = std::stol(process_status(getpid(), "RssAnon"));
};

TEST(Leaks, FiveHundredDomainStarts) {
  const auto backend = libvirt::open_backend_like({.accelerator = libvirt::Accelerator::tcg}, {});
  VmSpec spec = agent_vm();
  spec.cpu_model = "qemu64";
  const auto start = [&](int times) {
    while (times-- > 0) Guest(*backend, spec, {});
    // libvirt is still destroying the last domain.
    wait_until([] { return false; }, after(2s));
  };
  start(20);
  const HeldResources before;
  start(500);
  const HeldResources now;
  EXPECT_LE(now.descriptors, before.descriptors);
  EXPECT_LE(now.processes, before.processes);
  EXPECT_LT(now.memory_kib - before.memory_kib, 2000) << "more than 4 KiB a start";
  fmt::print("descriptors {} to {}, processes {} to {}, memory {} to {} KiB\n", before.descriptors,
             now.descriptors, before.processes, now.processes, before.memory_kib, now.memory_kib);
}

}  // namespace
}  // namespace vpmu
