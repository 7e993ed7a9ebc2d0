// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/main/verb.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace vpmu::cli {

std::string VerbArgument::shown_value() const {
  if (syntax.choices.empty()) return syntax.value_name;
  return fmt::format("{}:{}", syntax.value_name, fmt::join(syntax.choices, "|"));
}

std::string VerbArgument::shown_help() const {
  std::string text = syntax.help;
  if (std::holds_alternative<Seconds*>(variable)) text += ", such as 90s, 30m or 8h";
  return values == ValueCount::one_per_use ? text + "; may be repeated" : text;
}

VerbArgument& VerbDefinition::add(OptionSyntax syntax, OptionVariable variable) {
  arguments.push_back({std::move(syntax), variable, ValueCount::one});
  VerbArgument& added = arguments.back();
  if (!takes_a_value(variable)) added.values = ValueCount::none;
  if (takes_several_values(variable))
    added.values = added.is_positional() ? ValueCount::list : ValueCount::one_per_use;
  return added;
}

void VerbDefinition::add_required(OptionSyntax syntax, OptionVariable variable) {
  add(std::move(syntax), variable).is_required = true;
}

void VerbDefinition::add_json(bool& as_json) { add({"--json", "", "Print JSON"}, &as_json); }

void VerbDefinition::add_options_of(Verb verb, RunRequest& request) {
  for (const RunOption& option : run_options()) {
    if (!option.verbs.contains(verb)) continue;
    VerbArgument& added = add(option.syntax, option.variable_in(request));
    if (option.takes_one_value_in.contains(verb)) added.values = ValueCount::one;
  }
}

VerbArgument& VerbDefinition::argument(std::string_view flag) {
  for (VerbArgument& one : arguments) {
    if (one.syntax.flag == flag) return one;
  }
  throw std::out_of_range(fmt::format("the verb {} has no argument {}", name, flag));
}

void print(const std::string& text) { write_all(STDOUT_FILENO, text); }

}  // namespace vpmu::cli
