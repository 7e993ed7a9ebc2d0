// SPDX-License-Identifier: GPL-2.0-or-later
// Starts guests as libvirt domains under QEMU.
#pragma once

#include "harness/guest/vm/backends.hpp"
#include "harness/guest/vm/libvirt/domain_spec.hpp"
#include "harness/host/facts/qemu.hpp"

namespace vpmu::libvirt {

// With KVM, as the table of backends wants it.
std::unique_ptr<VmBackend> open_backend(const VmmOptions& options);

// The same, with the accelerator and QEMU's extra arguments taken from `base`.
std::unique_ptr<VmBackend> open_backend_like(DomainSpec base, const VmmOptions& options);

// Does now what open_backend() and the first guest would do, as far as it can be done yet.
void warm_up();

}  // namespace vpmu::libvirt
