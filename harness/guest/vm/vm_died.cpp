// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/vm/vm_died.hpp"

#include "harness/base/files.hpp"

namespace vpmu {

std::optional<std::string> linux_panic_in(const std::string& console) {
  for (const std::string& line : split(console, '\n')) {
    for (const char* marker : {"BUG: ", "Kernel panic"}) {
      const std::size_t found = line.find(marker);
      if (found == std::string::npos) continue;
      return "panic: " + line.substr(found, line.find('\r') - found);
    }
  }
  return std::nullopt;
}

}  // namespace vpmu
