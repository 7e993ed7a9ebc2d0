// SPDX-License-Identifier: GPL-2.0-or-later
// This is the fixture of the tests that change what a VM or its vCPU thread is doing.
#pragma once

#include "suites/common.hpp"

namespace vpmu {

struct LifecycleSuite : PmuSuite {
  static constexpr Area area = Area::lifecycle;
  static constexpr TestTraits traits = changes_the_vm;
  static constexpr HostNeeds needs = two_host_cpus;
};

}  // namespace vpmu
