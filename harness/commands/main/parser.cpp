// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/main/parser.hpp"

#include <CLI/CLI.hpp>

#include "harness/commands/main/manual.hpp"

namespace vpmu::cli {
namespace {

CLI::Option* declare_argument(CLI::App& parser, const VerbArgument& argument) {
  const OptionSyntax& syntax = argument.syntax;
  const std::string names =
      syntax.short_flag.empty() ? syntax.flag : syntax.short_flag + ',' + syntax.flag;
  if (argument.values == ValueCount::none) {
    return parser.add_flag_callback(
        names, [&argument] { read_option(argument.syntax, argument.variable, ""); },
        argument.shown_help());
  }
  const auto store = [&argument](const CLI::results_t& words) {
    try {
      for (const std::string& word : words) read_option(argument.syntax, argument.variable, word);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(argument.syntax.flag, error.what());
    }
    return true;
  };
  CLI::Option* option = parser.add_option(names, CLI::callback_t(store), argument.shown_help());
  option->type_name(argument.shown_value())->required(argument.is_required);
  if (!syntax.environment.empty()) option->envname(syntax.environment);
  if (argument.values == ValueCount::one) return option;
  return option->expected(CLI::detail::expected_max_vector_size)
      ->allow_extra_args(argument.values == ValueCount::list);
}

CLI::App* declare_verb(CLI::App& program, const VerbDefinition& verb) {
  const std::size_t space = verb.name.find(' ');
  const bool is_in_group = space != std::string::npos;
  CLI::App& parent = is_in_group ? *program.get_subcommand(verb.name.substr(0, space)) : program;
  CLI::App* parser = parent.require_subcommand(1)->add_subcommand(
      is_in_group ? verb.name.substr(space + 1) : verb.name, verb.help);
  if (verb.is_hidden) parser->group("");
  parser->positionals_at_end(verb.options_end_at_first_positional);
  for (const VerbArgument& argument : verb.arguments) declare_argument(*parser, argument);
  for (const VerbArgument& argument : verb.arguments) {
    CLI::Option* option = parser->get_option(argument.syntax.flag);
    for (const std::string& flag : argument.needs) option->needs(parser->get_option(flag));
    for (const std::string& flag : argument.excludes) option->excludes(parser->get_option(flag));
  }
  return parser;
}

}  // namespace

ParsedCommandLine parse_command_line(std::span<const VerbDefinition> verbs,
                                     const std::string& version, int argc,
                                     const char* const* argv) {
  CLI::App program("Checks the performance counters that KVM gives its guests.", "vpmucheck");
  program.set_version_flag("--version", version);
  program
      .add_flag_callback("--manual-page", [&] { throw CLI::CallForVersion(manual_page(verbs), 0); })
      ->group("")
      ->trigger_on_parse();
  std::vector<const CLI::App*> parsers;
  for (const VerbDefinition& verb : verbs) parsers.push_back(declare_verb(program, verb));

  ParsedCommandLine parsed;
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& answer) {
    program.exit(answer);
    parsed.was_answered = true;
  } catch (const CLI::ParseError& error) {
    parsed.error = error.what();
  }
  for (std::size_t index = 0; index < verbs.size(); ++index) {
    if (!parsers[index]->parsed() || !verbs[index].action) continue;
    parsed.verb = &verbs[index];
    for (const VerbArgument& argument : parsed.verb->arguments) {
      const CLI::results_t& words = parsers[index]->get_option(argument.syntax.flag)->results();
      if (!words.empty()) parsed.words[argument.syntax.flag] = words;
    }
    break;
  }
  return parsed;
}

}  // namespace vpmu::cli
