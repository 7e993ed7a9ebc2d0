// SPDX-License-Identifier: GPL-2.0-or-later
// One step as a statement of C.
#pragma once

#include "harness/export/dialect.hpp"

namespace vpmu::exporting {

// A number, or an address in the test's own scratch area.
std::string value_in_c(std::uint64_t value);

struct Statement {
  std::string code;
  bool gives_a_value;  // into `value`
  bool gives_a_vector;
};

// `value` and `vector` name where a reading and an exception's vector go. Throws SetupError for a
// step that the dialect has no means for.
Statement statement_for(const Line& line, Vendor vendor, const Dialect& dialect,
                        const std::string& value, const std::string& vector);

}  // namespace vpmu::exporting
