// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/doctor/kvm_device.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cstring>

#include "harness/base/files.hpp"
#include "harness/host/facts/facts.hpp"

namespace vpmu::doctor {
namespace {

constexpr const char* device_path = "/dev/kvm";

void inspect_group(KvmDevice& device) {
  constexpr mode_t read_and_write = S_IRGRP | S_IWGRP;
  struct stat node{};
  if (stat(device_path, &node) != 0 || node.st_gid == 0 ||
      (node.st_mode & read_and_write) != read_and_write)
    return;
  const group* owner = getgrgid(node.st_gid);
  device.group = owner != nullptr ? owner->gr_name : std::to_string(node.st_gid);
  const passwd* user = getpwuid(geteuid());
  if (owner == nullptr || user == nullptr) return;
  for (char* const* member = owner->gr_mem; *member != nullptr; ++member) {
    if (std::strcmp(*member, user->pw_name) == 0) device.user_is_listed_in_group = true;
  }
}

probe::Obstacle why_it_is_missing(const KvmDevice& device, const probe::Surroundings& here) {
  if (!device.cpu_can_virtualize && here.hypervisor) {
    const std::string& setting = here.hypervisor->nesting_setting;
    return {fmt::format("{} gives this VM no nested virtualization, so it cannot host guests",
                        here.hypervisor->name),
            setting.empty() ? "use bare metal, or the lab" : setting};
  }
  if (!device.cpu_can_virtualize)
    return {"the CPU's virtualization is off, or it has none", "turn it on in the firmware"};
  if (!device.module_is_loaded) {
    return {
        "there is no /dev/kvm, as KVM is not loaded",
        fmt::format("modprobe {}{}; if that fails, dmesg says why", host::kvm_module_for(here.cpu),
                    here.in_container ? " on the container's host" : "")};
  }
  return {
      "KVM is loaded, but there is no /dev/kvm",
      here.in_container ? "start the container with --device /dev/kvm" : "mknod /dev/kvm c 10 232"};
}

}  // namespace

KvmDevice KvmDevice::inspect() {
  const UniqueFd file(open(device_path, O_RDWR | O_CLOEXEC));
  KvmDevice device{.error = file ? 0 : errno};
  device.module_is_loaded = access("/sys/class/misc/kvm", F_OK) == 0;
  // Some forms of KVM, such as PVM, need no hardware virtualization.
  device.cpu_can_virtualize = arch::cpu_can_virtualize() || device.module_is_loaded;
  inspect_group(device);
  return device;
}

std::optional<probe::Obstacle> why_it_does_not_open(const KvmDevice& device,
                                                    const probe::Surroundings& here) {
  if (device.error == 0) return std::nullopt;
  if (device.error == ENOENT || device.error == ENODEV) return why_it_is_missing(device, here);
  const std::string cause = fmt::format("cannot use /dev/kvm ({})", std::strerror(device.error));
  if (device.error == EPERM)
    return {
        {cause, "allow the device in this process's cgroup; for a container, --device /dev/kvm"}};
  if (device.error != EACCES) return {{cause}};
  if (device.group.empty()) return {{cause, "give it to a group that you are in, with mode 660"}};
  return {{cause,
           device.user_is_listed_in_group
               ? fmt::format("log in again: you joined the {} group after this login", device.group)
               : fmt::format("join the {} group", device.group)}};
}

}  // namespace vpmu::doctor
