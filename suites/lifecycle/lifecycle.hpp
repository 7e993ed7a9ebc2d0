// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "suites/common.hpp"

namespace vpmu {

struct LifecycleSuite : PmuSuite {
  static constexpr Area area = Area::lifecycle;
  static constexpr HostSetup host = HostSetup::two_cpus;
};

}  // namespace vpmu
