// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/main/manual.hpp"

#include <fmt/core.h>

#include "harness/base/files.hpp"

namespace vpmu::cli {
namespace {

std::string with_each_replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string as_roff(const std::string& text) {
  return with_each_replaced(with_each_replaced(text, "\\", "\\e"), "-", "\\-");
}

std::string section_about(const VerbDefinition& verb) {
  std::string positionals;
  std::string entries;
  for (const VerbArgument& argument : verb.arguments) {
    if (argument.is_positional())
      positionals +=
          ' ' + argument.syntax.flag + (argument.values == ValueCount::list ? "..." : "");
    // The spaces let roff break a long list of choices into lines.
    const std::string value = with_each_replaced(argument.shown_value(), "|", " | ");
    entries +=
        fmt::format(".TP\n\\fB{}\\fR {}\n{}{}.\n", as_roff(argument.syntax.flag), as_roff(value),
                    as_roff(argument.shown_help()), argument.is_required ? " (required)" : "");
  }
  return fmt::format(".SS {} [options]{}\n{}.\n{}", verb.name, positionals, as_roff(verb.help),
                     entries);
}

}  // namespace

std::string manual_page(std::span<const VerbDefinition> verbs) {
  std::string sections;
  for (const VerbDefinition& verb : verbs) {
    if (verb.action && !verb.is_hidden) sections += section_about(verb);
  }
  return with_each_replaced(read_file(libexec("vpmucheck.1.in")), "@VERBS@\n", sections);
}

}  // namespace vpmu::cli
