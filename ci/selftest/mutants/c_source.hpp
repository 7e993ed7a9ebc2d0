// SPDX-License-Identifier: GPL-2.0-or-later
// This file finds the sites in a C file where code can be swapped at run time. It understands the
// kernel's coding style, and is not a full parser of C.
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

  // A word is a name, a keyword or a number.
  [[nodiscard]] bool is_word() const;
};

struct Site {
  enum class Kind {
    condition,
    // A value is an initializer, or the first or last clause of a `for`.
    value,
    // A statement includes its semicolon.
    statement,
  };
  Kind kind;
  std::string function;
  std::vector<Token> tokens;
};

// Returns the sites in the order of the file. Assertions and log messages are left out.
std::vector<Site> sites_in(std::string_view source);

}  // namespace vpmu::mutants
