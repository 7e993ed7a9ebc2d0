// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

namespace vpmu::probe {

// Why something does not work. The remedy is empty if nothing helps.
struct Obstacle {
  std::string cause{};
  std::string remedy{};
  std::string ask{};                // whom
  bool is_contention_here = false;  // with other events of this kernel's
};

}  // namespace vpmu::probe
