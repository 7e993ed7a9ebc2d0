// SPDX-License-Identifier: GPL-2.0-or-later
// A step as words, and back. docs/reproducers.md describes them to users.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "harness/arch/x86/program/program.hpp"

namespace vpmu {

// The words of a line, in lower case, to be taken one by one.
// Members throw std::invalid_argument, which says what was wanted.
class WordQueue {
 public:
  explicit WordQueue(std::string_view line);

  [[nodiscard]] bool empty() const { return words_.empty(); }
  bool take_if(std::string_view word);
  std::string take(std::string_view wanted);
  std::uint64_t take_number(std::string_view wanted, std::uint64_t limit = low_bits(64));
  void require_end() const;

  // Puts what `meaning` gives for a word in its place.
  void translate(const std::function<std::string(const std::string&)>& meaning);

 private:
  std::deque<std::string> words_;
};

// Such as "reference-cycles".
std::string word_for(Event event);

// The inverse of to_text(Step).
Step take_step(WordQueue& words);

}  // namespace vpmu
