// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace vpmu {

// Bad usage, or something missing that the user can supply. One line, and exit status 2.
class SetupError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit SetupError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A wait ran out.
class Timeout : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The user asked to stop. Not a std::exception, so that no handler of failures swallows it.
struct Interrupted {};

// Passes a system call's result through, or throws for errno.
template <typename T>
T checked(T result, std::string_view what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), std::string(what));
  return result;
}

}  // namespace vpmu
