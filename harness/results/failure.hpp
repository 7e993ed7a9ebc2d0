// SPDX-License-Identifier: GPL-2.0-or-later
// One thing that went wrong in a test. Known issues and `diff` compare these, and never the prose
// that is shown to the user.
#pragma once

#include <string>
#include <string_view>

namespace vpmu {

struct Failure {
  // These five describe a check that did not hold. They are empty for any other failure.
  std::string step{};
  std::string observed{};
  std::string expected{};
  std::string allowed{};
  std::string note{};  // what the test says about the check

  // The whole text of a failure that is not a check, such as a dead guest. A step of a reproducer
  // has both this and the fields of a check.
  std::string message{};

  // The place of the check in a suite's source, or in a reproducer, for which `file` is empty.
  std::string file{};
  unsigned line = 0;
  unsigned step_number = 0;  // among all steps of a reproducer, from 1

  [[nodiscard]] bool is_a_check() const { return !expected.empty(); }
  bool operator==(const Failure&) const = default;
};

// Results that were stored before failures became data have only their messages. This reads the
// fields back from one of those.
Failure failure_in_stored_message(std::string_view message);

// Whether two failures differ at most in their numbers, and both are too low or both too high.
// Where they stand in the source is not compared.
bool are_alike(const Failure& one, const Failure& other);

}  // namespace vpmu
