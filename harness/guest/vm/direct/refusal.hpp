// SPDX-License-Identifier: GPL-2.0-or-later
// This header turns an errno of KVM's into the direct VMM's error.
#pragma once

#include <cstring>
#include <string>

#include "harness/guest/vm/vm.hpp"

namespace vpmu::direct {

// Throws a VmmError that names `request`, unless `error` is 0.
inline void require_kvm_to_accept(int error, const std::string& request) {
  if (error != 0) throw VmmError("KVM refused " + request + ": " + std::strerror(error));
}

}  // namespace vpmu::direct
