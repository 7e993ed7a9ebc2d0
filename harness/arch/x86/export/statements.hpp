// SPDX-License-Identifier: GPL-2.0-or-later
// This header turns one step into a statement of C.
#pragma once

#include "harness/arch/x86/export/addresses.hpp"

namespace vpmu::exporting {

// Returns a value that the step writes or expects, as a number or as an address in the test's own
// scratch memory.
std::string value_in_c(const Step& step, std::uint64_t value, const Addresses& addresses);

struct Statement {
  std::string code;
  bool gives_a_value;  // The statement assigns to `value`.
  bool gives_a_vector;
};

// `value` and `vector` name where a reading and an exception's vector go. Throws SetupError for a
// step that has no statement.
Statement statement_for(const Line& line, Vendor vendor, const Addresses& addresses,
                        const std::string& value, const std::string& vector);

}  // namespace vpmu::exporting
