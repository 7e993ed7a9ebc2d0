// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/host_names.hpp"

#include "harness/arch/architecture.hpp"
#include "harness/base/tables.hpp"

namespace vpmu::arch {

HostNames host_names() {
  HostNames names{.vendors = names_in(pmu_families())};
  for (const Architecture* architecture : architectures())
    names.architectures.push_back(architecture->names().uname);
  return names;
}

}  // namespace vpmu::arch
