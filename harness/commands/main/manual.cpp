// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/main/manual.hpp"

#include <fmt/core.h>

#include "harness/base/files.hpp"

namespace vpmu::cli {
namespace {

std::string as_roff(const std::string& text) {
  return CLI::detail::find_and_replace(CLI::detail::find_and_replace(text, "\\", "\\e"), "-",
                                       "\\-");
}

std::string describe_verb(const CLI::App& verb, const std::string& name) {
  std::string arguments;
  std::string options;
  for (const CLI::Option* option : verb.get_options()) {
    if (option == verb.get_help_ptr() || option->get_group().empty()) continue;
    if (option->get_positional()) {
      arguments += ' ' + option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
    }
    const bool takes_value = option->get_expected_min() > 0;
    // With spaces, a long list of choices can be broken into lines.
    const std::string value = CLI::detail::find_and_replace(option->get_type_name(), "|", " | ");
    options += fmt::format(".TP\n\\fB{}\\fR {}\n{}{}.\n", as_roff(option->get_name()),
                           takes_value ? as_roff(value) : "", as_roff(option->get_description()),
                           option->get_required() ? " (required)" : "");
  }
  return fmt::format(".SS {} [options]{}\n{}.\n{}", name, arguments,
                     as_roff(verb.get_description()), options);
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string verbs;
  for (const CLI::App* verb : app.get_subcommands({})) {
    if (verb->get_group().empty()) continue;  // hidden
    const auto members = verb->get_subcommands({});
    if (members.empty()) verbs += describe_verb(*verb, verb->get_name());
    for (const CLI::App* member : members)
      verbs += describe_verb(*member, verb->get_name() + ' ' + member->get_name());
  }
  return CLI::detail::find_and_replace(read_file(libexec("vpmucheck.1.in")), "@VERBS@\n", verbs);
}

}  // namespace vpmu::cli
