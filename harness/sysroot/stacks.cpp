// SPDX-License-Identifier: GPL-2.0-or-later
// The table of stacks, and the only place that names their versions. A row's name becomes a choice
// of `--stack`. The first row is the default. A package that several releases have is fetched from
// the last of their rows.
#include "harness/sysroot/stacks.hpp"

#include "harness/base/tables.hpp"

namespace vpmu::sysroot {

std::span<const Stack> stacks() {
  static const std::vector<Stack> table{
      {.name = "debian13",
       .release = "trixie",
       .kernel = "7.3.8",
       .qemu = {"11.1",
                "trixie-backports",
                {"qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios"}},
       .libvirt = {"12.9",
                   "trixie-backports",
                   {"libvirt0", "libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-common",
                    "libvirt-daemon-common", "libvirt-daemon-log"}},
       .perf = {"7.3", "trixie-backports", {"linux-perf"}}},
      {.name = "debian12",
       .release = "bookworm",
       .kernel = "6.12.122",
       // The release's own QEMU 7.2 offers a guest no PerfMonV2, and so no global control.
       .qemu = {"10.0",
                "bookworm-backports",
                {"qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios"}},
       .libvirt = {"9.0", "", {"libvirt0", "libvirt-daemon", "libvirt-daemon-driver-qemu"}},
       .perf = {"6.1", "", {"linux-perf"}}},
      // The running kernel, and the QEMU, libvirt and perf that are installed here.
      {.name = local_stack},
  };
  return table;
}

const Stack& stack(std::string_view name) { return row_named(stacks(), name); }

std::vector<std::string> debian_releases() {
  std::vector<std::string> releases;
  for (const Stack& row : stacks()) {
    if (!row.is_local()) releases.emplace(releases.begin(), row.release);
  }
  return releases;
}

}  // namespace vpmu::sysroot
