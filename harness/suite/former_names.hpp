// SPDX-License-Identifier: GPL-2.0-or-later
// Names that suites used with release 0.1. They still compile, with a warning that gives the new
// name. Renamed members have theirs in their own classes.
#pragma once

#include "harness/host/vms.hpp"
#include "harness/suite/guest_pool.hpp"

// NOLINTBEGIN(misc-unused-using-decls)
namespace vpmu {

using Bench [[deprecated("use GuestPool")]] = GuestPool;

namespace host {
using Vm [[deprecated("use host::VmProcess")]] = VmProcess;
}  // namespace host

namespace virt {
using Domain [[deprecated("use Vm")]] = Vm;
using DomainDied [[deprecated("use VmDied")]] = VmDied;
using vpmu::CauseOfDeath;
using vpmu::host_model;
using vpmu::host_passthrough;
}  // namespace virt

}  // namespace vpmu
// NOLINTEND(misc-unused-using-decls)
