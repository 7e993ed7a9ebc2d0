// SPDX-License-Identifier: GPL-2.0-or-later
// This header converts between the words of a command line and the variables that options set.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/version.hpp"
#include "harness/base/wait.hpp"
#include "harness/results/status.hpp"
#include "harness/results/target.hpp"

namespace vpmu {

// The type of an option's variable decides how the option is read and written. An option for a bool
// takes no value, and one for a vector may be repeated.
using OptionVariable =
    std::variant<bool*, unsigned*, std::uint64_t*, double*, Seconds*, std::optional<unsigned>*,
                 std::optional<std::uint64_t>*, std::optional<Version>*, Target*, std::string*,
                 std::optional<std::string>*, fs::path*, std::optional<fs::path>*,
                 std::vector<int>*, std::vector<Area>*, std::vector<std::string>*,
                 std::vector<fs::path>*>;

struct NumberRange {
  double lowest;
  double highest;
};

// The syntax of an option says what the help shows and which words are accepted.
struct OptionSyntax {
  std::string flag{};  // A name without leading dashes is a positional argument.
  std::string value_name{};
  std::string help{};
  std::vector<std::string> choices{};  // The user may type a choice in any letter case.
  std::optional<NumberRange> range{};
  const char* (*complaint_about)(const std::string& word) = nullptr;  // Null accepts the word.
  std::string short_flag{};
  std::string environment{};  // This environment variable stands in for a missing option.
};

bool takes_a_value(const OptionVariable& variable);
bool takes_several_values(const OptionVariable& variable);

// Returns whether the value is a switch or a number, which cannot name a user, a host or a file.
bool is_switch_or_number(const OptionVariable& variable);

// Stores one use of an option. Throws std::invalid_argument, with the cause, for a wrong word.
void read_option(const OptionSyntax& syntax, const OptionVariable& variable, std::string word);

// Returns a word for each use of the option that would give the variable its value. A switch that
// is on gives one empty word.
std::vector<std::string> words_of(const OptionVariable& variable);

}  // namespace vpmu
