// SPDX-License-Identifier: GPL-2.0-or-later
// The emulator's stub for gdb, and the symbols of what runs on it.
#pragma once

#include "harness/guest/vm/libvirt/domain_spec.hpp"
#include "harness/lab/image/kernel.hpp"

namespace vpmu::lab {

class Debugger {
 public:
  Debugger();

  void prepare(libvirt::DomainSpec& spec) const;

  // Tells the user how to attach. `sections` is the frame of that name.
  [[nodiscard]] std::string invitation(const Kernel& kernel, const std::string& sections) const;

 private:
  fs::path folder_;
};

// The commands with which gdb loads each module's symbols from `folder`/NAME.ko.
std::string commands_for_symbols(const fs::path& folder, const std::string& sections);

}  // namespace vpmu::lab
