// SPDX-License-Identifier: GPL-2.0-or-later
// What kind of VM to start, and its domain XML.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/guest/vm/vm.hpp"

namespace vpmu::libvirt {

enum class Accelerator { kvm, tcg };

// How the guest talks to the harness. Its console is the first serial port either way.
enum class Channel { virtio_console, second_serial_port };

// What Domain::write_snapshot() wrote, and what the console held then.
struct Snapshot {
  int fd;
  std::string console;
};

struct DomainSpec {
  VmSpec vm{};
  Accelerator accelerator = Accelerator::kvm;
  fs::path qemu{};
  std::optional<fs::path> firmware{};
  std::optional<fs::path> disk{};              // a raw image
  std::map<std::string, bool> cpu_features{};  // on or off
  Channel channel = Channel::virtio_console;
  bool survives_reset = true;
  std::vector<std::string> qemu_arguments{};
  std::map<std::string, std::string> qemu_environment{};
  std::optional<Snapshot> snapshot{};  // to go on from, in place of a boot
};

// The name and the files that each domain has for itself, and where it may run.
struct DomainPlace {
  std::string name;
  fs::path console;
  fs::path socket;
  std::vector<unsigned> host_cpus{};  // if none, libvirt chooses
};

// Turning this capability off saves some 400 monitor calls at each start. Not every libvirt knows
// it by this name.
inline constexpr const char* slow_capability = "cpu-unavailable-features";

std::string domain_xml(const DomainSpec& spec, const DomainPlace& place, bool drop_slow_capability);

}  // namespace vpmu::libvirt
