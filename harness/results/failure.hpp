// SPDX-License-Identifier: GPL-2.0-or-later
// One of a failed test's messages, taken apart. Stored results have every message, but only the
// first few findings, so the fields are read back from the text that Check writes.
#pragma once

#include <string>
#include <string_view>

namespace vpmu {

struct Failure {
  // Of a failed check. Its place in the source, and the source's own text, are left out.
  std::string step{};
  std::string observed{};
  std::string expected{};
  std::string allowed{};
  std::string note{};  // what the test says about it

  // All of a failure that is not a check, such as a dead guest.
  std::string message{};
};

Failure failure_in(std::string_view message);

// The same for two failures that differ only in their numbers, if both are too low or too high.
std::string kind_of(const Failure& failure);

}  // namespace vpmu
