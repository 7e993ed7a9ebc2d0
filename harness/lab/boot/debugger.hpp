// SPDX-License-Identifier: GPL-2.0-or-later
// This file sets up the emulator's gdb stub, and the symbols of the kernel that runs on it.
#pragma once

#include "harness/guest/vm/libvirt/domain_spec.hpp"
#include "harness/lab/image/kernel.hpp"

namespace vpmu::lab {

class Debugger {
 public:
  Debugger();

  void prepare(libvirt::DomainSpec& spec) const;

  // Writes gdb's script, and returns a text that tells the user how to attach. `sections` is the
  // body of the frame FrameKind::sections.
  [[nodiscard]] std::string instructions(const arch::Architecture& architecture,
                                         const Kernel& kernel, const std::string& sections) const;

 private:
  fs::path folder_;
};

// Returns the commands with which gdb loads each module's symbols from `folder`/NAME.ko.
std::string commands_for_symbols(const fs::path& folder, const std::string& sections);

}  // namespace vpmu::lab
