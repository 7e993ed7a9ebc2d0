// SPDX-License-Identifier: GPL-2.0-or-later
// This header explains why /dev/kvm does not open. The usual advice fits only one of the causes.
#pragma once

#include "harness/host/probe/obstacle.hpp"
#include "harness/host/probe/surroundings.hpp"

namespace vpmu::doctor {

struct KvmDevice {
  int error = 0;  // Opening the device gave this errno.
  bool cpu_can_virtualize = true;
  bool module_is_loaded = true;
  // This group may use the device. The name is empty if no group but root's may.
  std::string group{};
  bool user_is_listed_in_group = false;

  static KvmDevice inspect();
};

std::optional<probe::Obstacle> why_it_does_not_open(const KvmDevice& device,
                                                    const probe::Surroundings& here);

}  // namespace vpmu::doctor
