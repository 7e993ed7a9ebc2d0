// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/vm/vm.hpp"

#include <csignal>

namespace vpmu {

void Vm::kill() {
  process().signal(SIGKILL);
  std::ignore = process().has_ended(after(10s));
}

}  // namespace vpmu
