// SPDX-License-Identifier: GPL-2.0-or-later
// This backend starts guests straight on /dev/kvm, with no libvirt and no QEMU.
#pragma once

#include "harness/guest/vm/backends.hpp"

namespace vpmu::direct {

std::unique_ptr<VmBackend> open_backend(const VmmOptions& options = {});

}  // namespace vpmu::direct
