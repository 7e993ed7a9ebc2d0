// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the places in a C file where code can be swapped at run time. It reads the kernel's style,
// and is no parser of C.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vpmu::mutants {

struct Token {
  std::string text;
  std::size_t offset;
  unsigned line;

  [[nodiscard]] bool is_word() const;  // a name, a keyword or a number
};

struct Site {
  enum class Kind {
    condition,
    value,      // of an initializer, or the first or last part of a `for`
    statement,  // with its semicolon
  };
  Kind kind;
  std::string function;
  std::vector<Token> tokens;
};

// In the order of the file. Assertions and log messages are left out.
std::vector<Site> sites_in(std::string_view source);

}  // namespace vpmu::mutants
