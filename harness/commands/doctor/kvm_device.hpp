// SPDX-License-Identifier: GPL-2.0-or-later
// Why /dev/kvm does not open. The usual advice fits only one of the causes.
#pragma once

#include "harness/host/probe/obstacle.hpp"
#include "harness/host/probe/surroundings.hpp"

namespace vpmu::doctor {

struct KvmDevice {
  int error = 0;  // of opening it
  bool cpu_can_virtualize = true;
  bool module_is_loaded = true;
  std::string group{};  // one besides root's that may use it, if any
  bool user_is_listed_in_group = false;

  static KvmDevice inspect();
};

std::optional<probe::Obstacle> why_it_does_not_open(const KvmDevice& device,
                                                    const probe::Surroundings& here);

}  // namespace vpmu::doctor
