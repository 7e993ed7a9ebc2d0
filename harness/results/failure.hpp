// SPDX-License-Identifier: GPL-2.0-or-later
// A Failure is one thing that went wrong in a test. Known issues and `diff` compare failures, and
// never the prose that is shown to the user.
#pragma once

#include <string>
#include <string_view>

namespace vpmu {

struct Failure {
  // These five fields describe a check that did not hold. They are empty for any other failure.
  std::string step{};
  std::string observed{};
  std::string expected{};
  std::string allowed{};
  std::string note{};  // The note holds the test's own words about the check.

  // The message is the whole text of a failure that is not a check, such as a dead guest. A
  // reproducer's step has both a message and the fields of a check.
  std::string message{};

  // These fields locate the check in a suite's source. For a reproducer, `file` is empty.
  std::string file{};
  unsigned line = 0;
  unsigned step_number = 0;  // A reproducer's steps are numbered from 1.

  [[nodiscard]] bool is_a_check() const { return !expected.empty(); }
  bool operator==(const Failure&) const = default;
};

// Parses the fields of a failure out of its message, for older result files that have only
// messages.
Failure failure_in_stored_message(std::string_view message);

// Returns whether two failures differ at most in their numbers, and both are too low or both too
// high. Their places in the source are not compared.
bool are_alike(const Failure& one, const Failure& other);

}  // namespace vpmu
