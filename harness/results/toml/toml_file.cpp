// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/toml/toml_file.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace vpmu::toml_file {
namespace {

// Returns the position of the last quote of the string that starts at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char mark = text[at];
  const std::string quotes(text.substr(at, 3) == std::string(3, mark) ? 3 : 1, mark);
  for (at += quotes.size(); at < text.size() && !text.substr(at).starts_with(quotes); ++at) {
    if (mark == '"' && text[at] == '\\') ++at;
  }
  return std::min(text.find_first_not_of(mark, at), text.size()) - 1;
}

// toml++ limits the nesting of values, but overflows the stack on a key such as a.a.a...
void require_shallow_keys(std::string_view text, const fs::path& file) {
  constexpr unsigned max_dots_in_a_line = 16;
  unsigned dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (text[at] == '"' || text[at] == '\'') {
      at = end_of_string(text, at);
    } else if (text[at] == '\n') {
      dots = 0;
    } else if (text[at] == '.' && ++dots > max_dots_in_a_line) {
      throw SetupError("{}:{}: a key is nested more than {} deep, or a quote is missing",
                       file.string(), std::ranges::count(text.substr(0, at), '\n') + 1,
                       max_dots_in_a_line);
    }
  }
}

}  // namespace

toml::table parse(const fs::path& file, const char* what, std::size_t max_bytes) {
  const std::string text = read_typed_file(file, what, max_bytes);
  require_shallow_keys(text, file);
  try {
    return toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    refuse(error.source(), error.description());
  }
}

std::vector<const toml::table*> tables_named(const toml::table& document, std::string_view name) {
  std::vector<const toml::table*> tables;
  for (const auto& [key, node] : document) {
    if (key == "format") continue;
    if (key != name || !node.is_array_of_tables()) {
      refuse(key.source(),
             fmt::format("expected [[{}]] in place of '{}'", name, made_visible(key.str())));
    }
    for (const toml::node& item : *node.as_array()) tables.push_back(item.as_table());
  }
  return tables;
}

std::string located(const toml::source_region& where, std::string_view text) {
  return fmt::format("{}:{}: {}", *where.path, where.begin.line, text);
}

void refuse(const toml::source_region& where, std::string_view cause) {
  throw SetupError("{}", located(where, cause));
}

void refuse_unknown(const toml::key& key) {
  refuse(key.source(), fmt::format("unknown key '{}'", made_visible(key.str())));
}

std::uint64_t number_in(const toml::node& node, std::string_view key, std::uint64_t most) {
  const auto number = node.is_integer() ? node.value<std::uint64_t>() : std::nullopt;
  if (number && *number <= most) return *number;
  refuse(node.source(),
         fmt::format("'{}' must be a whole number from 0 to {}, without quotes", key, most));
}

std::string text_in(const toml::node& node, std::string_view key) {
  std::string text = node.value_or(std::string());
  if (text.empty()) refuse(node.source(), fmt::format("'{}' needs some text, in quotes", key));
  return text;
}

std::vector<std::string> texts_in(const toml::node& node, std::string_view key) {
  if (!node.is_array()) return {text_in(node, key)};
  std::vector<std::string> texts;
  for (const toml::node& item : *node.as_array()) texts.push_back(text_in(item, key));
  return texts;
}

// An empty list is refused, because it could mean all or none.
std::vector<std::string> globs_in(const toml::node& node, std::string_view key) {
  std::vector<std::string> globs = texts_in(node, key);
  if (globs.empty()) refuse(node.source(), fmt::format("'{}' is an empty list", key));
  for (const std::string& glob : globs) {
    if (made_visible(glob) == glob) continue;
    refuse(node.source(), fmt::format("'{}' has a character that no name has", made_visible(glob)));
  }
  return globs;
}

}  // namespace vpmu::toml_file
