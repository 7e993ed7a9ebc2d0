// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/shape_text.hpp"

#include "harness/arch/native/program.hpp"

namespace vpmu {

std::optional<std::string> canonical_shape(const std::string& cpu_model) {
  if (!names_a_shape(cpu_model)) return std::nullopt;
  return to_text(parse_shape(cpu_model));
}

}  // namespace vpmu
