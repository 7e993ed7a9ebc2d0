// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/anonymity/command.hpp"

#include <vector>

#include "harness/base/text.hpp"
#include "reports/anonymity/paths.hpp"
#include "reports/anonymity/text.hpp"

namespace vpmu::anonymity {
namespace {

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
  const auto words = words_of_shell_command(command);
  if (!words) return anonymous_text(command);
  std::vector<std::string> anonymous;
  std::string option;
  for (const std::string& word : *words) {
    anonymous.push_back(anonymous_value(option, word));
    option = word;
  }
  // An edited command may end with a comment, which is not among its words.
  return anonymous == *words ? anonymous_text(command) : as_shell_command(anonymous);
}

}  // namespace vpmu::anonymity
