// SPDX-License-Identifier: GPL-2.0-or-later
// The verbs for those who write patches.
#include "harness/arch/x86/export/export.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/base/tables.hpp"
#include "harness/commands/compare/compare.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/runner/run/programs.hpp"
#include "reports/analysis/series.hpp"

namespace vpmu::cli {

void add_build_options(CLI::App& verb, kbuild::Recipe& recipe) {
  verb.add_option_function<std::vector<fs::path>>(
          "--config",
          [&recipe](const std::vector<fs::path>& files) {
            recipe.users_lines = kbuild::read_fragments(files);
          },
          "More lines for the kernel's configuration; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_repeatable(verb, "--make", recipe.variables, "NAME=VALUE", "A variable for make")
      ->check([](const std::string& word) {
        const std::size_t sign = word.find('=');
        const bool is_variable = sign != 0 && sign != std::string::npos && word[0] != '-';
        return is_variable ? "" : "it takes a variable, such as LLVM=1";
      });
}

Action define_compare(CLI::App& verb) {
  auto request = std::make_shared<compare::Request>();
  compare::Series& series = request->series;
  add_guest_options(verb, request->run);
  remove_options(verb, {"--target", "--connect", "--kernel", "--module", "--mediated"});
  CLI::Option* tree =
      verb.add_option("--tree", series.tree, "Linux's git repository, which is only read")
          ->type_name("DIR");
  CLI::Option* base =
      verb.add_option("--base", series.base, "What its working tree is compared with")
          ->type_name("REV")
          ->needs(tree);
  CLI::Option* patches =
      verb.add_option("--patch", series.patches, "Patches to apply, in order")->type_name("FILE");
  verb.add_option("--kernel", series.debian_version, "Take Debian's source as the base")
      ->type_name("VERSION")
      ->needs(patches)
      ->excludes(tree);
  tree->needs(base);
  add_selection(verb, request->run);
  add_several_lab_cpus(verb, request->run,
                       "Only this CPU (default: each that the series can affect)");
  verb.add_flag_callback(
      "--mediated", [request] { request->only_mediated = true; }, "Only with the mediated PMU");
  verb.add_flag_callback(
          "--not-mediated", [request] { request->only_mediated = false; }, "Only without it")
      ->excludes("--mediated");
  add_build_options(verb, request->recipe);
  add_known_issues(verb, request->run.known_issues);
  add_repeat(verb, request->run);
  add_trace(verb, request->run);
  add_jobs(verb, request->run);
  verb.add_option("--out", request->run.out,
                  "Folder for the results and the kernel (default: compared)")
      ->type_name("DIR");
  return [request] {
    if (!request->series.tree && !request->series.debian_version)
      throw SetupError("give --tree DIR --base REV, or --kernel VERSION --patch FILE");
    const SeriesVerdict verdict = judge_series(compare::build_and_run(*request));
    write_file(request->run.out / compare::summary_file_name, verdict.text);
    print(verdict.text);
    return static_cast<int>(verdict.status);
  };
}

Action define_export(CLI::App& verb) {
  struct Options {
    std::string test;
    exporting::Format format = exporting::Format::selftest;
    std::optional<fs::path> out;
  };
  auto options = std::make_shared<Options>();
  verb.add_option("test", options->test, "A test, or a reproducer")
      ->type_name("ID|FILE")
      ->required();
  verb.add_option("--format", options->format, "The project whose test it is to be")
      ->type_name("FORMAT")
      ->transform(one_of(exporting::format_names))
      ->required();
  verb.add_option("--out", options->out, "The C file (default: standard output)")
      ->type_name("FILE");
  return [options] {
    if (options->out) refuse_to_replace(*options->out, {options->test});
    const std::string code = to_c(programs_of(options->test), options->format);
    if (options->out) spare_unless_equal(*options->out, code);  // the user may have edited it
    options->out ? write_file(*options->out, code) : print(code);
    return EXIT_SUCCESS;
  };
}

}  // namespace vpmu::cli
