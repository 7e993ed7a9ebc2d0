// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/anonymity/command.hpp"

#include <vector>

#include "harness/base/text.hpp"
#include "reports/anonymity/paths.hpp"
#include "reports/anonymity/text.hpp"

namespace vpmu::anonymity {
namespace {

// This undoes as_shell_command(). The C library's wordexp() would also expand what it is given.
std::vector<std::string> words_in(const std::string& command) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < command.size(); ++at) {
    if (command[at] == '\'') {
      is_quoted = !is_quoted;
    } else if (command[at] == ' ' && !is_quoted) {
      words.emplace_back();
    } else {
      if (command[at] == '\\' && !is_quoted && at + 1 < command.size()) ++at;
      words.back() += command[at];
    }
  }
  return words;
}

std::string anonymous_value(const std::string& option, const std::string& value) {
  if (option == "--connect") return anonymous_uri(value);
  const bool names_a_folder = value.find('/', value.starts_with("./") ? 2 : 0) != std::string::npos;
  if (!option.starts_with("--") || option == "--append" || !names_a_folder || is_system_path(value))
    return anonymous_text(value);
  const std::string_view name = file_name_in(value);
  return "./" + (name.empty() ? option.substr(2) : std::string(name));
}

}  // namespace

std::string anonymous_command(const std::string& command) {
  const std::vector<std::string> words = words_in(command);
  std::vector<std::string> anonymous;
  std::string option;
  for (const std::string& word : words) {
    anonymous.push_back(anonymous_value(option, word));
    option = word;
  }
  return anonymous == words ? command : as_shell_command(anonymous);
}

}  // namespace vpmu::anonymity
