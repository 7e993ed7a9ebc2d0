// SPDX-License-Identifier: GPL-2.0-or-later
// This header adapts libvirt's C API to C++.
#pragma once

#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "harness/base/handles.hpp"
#include "harness/guest/vm/vm.hpp"

namespace vpmu::libvirt {

class LibvirtError : public VmmError {
 public:
  // Takes the cause from libvirt's last error on this thread.
  explicit LibvirtError(const std::string& action)
      : VmmError(action + ": " + virGetLastErrorMessage()) {}
};

inline void succeed(int result, const std::string& action) {
  if (result < 0) throw LibvirtError(action);
}

// Copies and frees a string that libvirt leaves its caller to free.
inline std::string take_string(char* text) {
  const Handle<char, std::free> owner(text);
  return text != nullptr ? text : "";
}

}  // namespace vpmu::libvirt
