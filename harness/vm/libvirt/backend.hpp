// SPDX-License-Identifier: GPL-2.0-or-later
// Starts guests as libvirt domains under QEMU.
#pragma once

#include "harness/host/qemu.hpp"
#include "harness/vm/backends.hpp"
#include "harness/vm/libvirt/domain_spec.hpp"

namespace vpmu::libvirt {

// With KVM, as the table of backends wants it.
std::unique_ptr<VmBackend> open_backend(const VmmOptions& options);

// The same, with the accelerator and QEMU's extra arguments taken from `base`.
std::unique_ptr<VmBackend> open_backend_like(DomainSpec base, const VmmOptions& options);

// Does now what open_backend() and the first guest would do, as far as it can be done yet.
void warm_up();

}  // namespace vpmu::libvirt
