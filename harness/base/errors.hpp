// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace vpmu {

// A SetupError reports bad usage, or something missing that the user can supply. The program prints
// it as one line, and exits with status 2.
class SetupError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit SetupError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A Timeout is thrown when a wait reaches its deadline.
class Timeout : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Interrupted is thrown when the user asks to stop. It is not a std::exception, so that no handler
// of failures swallows it.
struct Interrupted {};

// Returns a system call's result. If it is negative, this throws a std::system_error for errno.
template <typename T>
T checked(T result, std::string_view what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), std::string(what));
  return result;
}

}  // namespace vpmu
