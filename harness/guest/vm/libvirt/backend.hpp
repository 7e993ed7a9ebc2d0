// SPDX-License-Identifier: GPL-2.0-or-later
// This backend starts guests as libvirt domains under QEMU.
#pragma once

#include "harness/guest/vm/backends.hpp"
#include "harness/guest/vm/libvirt/domain_spec.hpp"
#include "harness/host/facts/qemu.hpp"

namespace vpmu::libvirt {

// Opens the backend with KVM as its accelerator.
std::unique_ptr<VmBackend> open_backend(const VmmOptions& options);

// Opens the backend with the accelerator and the extra QEMU arguments of `base`.
std::unique_ptr<VmBackend> open_backend_like(DomainSpec base, const VmmOptions& options);

// Does in advance as much as it can of the work of open_backend() and of the first guest's start.
void warm_up();

}  // namespace vpmu::libvirt
