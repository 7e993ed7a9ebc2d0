// SPDX-License-Identifier: GPL-2.0-or-later
// The verbs under `bisect`.
#include "harness/commands/bisect/bare_metal.hpp"
#include "harness/commands/bisect/bisect_state.hpp"
#include "harness/commands/bisect/kernel_build.hpp"
#include "harness/commands/bisect/kernels.hpp"
#include "harness/commands/main/verbs.hpp"

namespace vpmu::cli {
namespace {

struct Options {
  bisect::BisectRequest bisection;
  bisect::RepeatPolicy repeats;
};

void print_line(const std::string& line) { print(line + '\n'); }

std::shared_ptr<Options> add_trial_options(CLI::App& verb) {
  auto options = std::make_shared<Options>();
  RunRequest& request = options->bisection.request;
  verb.add_option("--test", options->bisection.test, "The test, or a reproducer")
      ->type_name("ID|FILE")
      ->required();
  verb.add_option("--symptom", options->bisection.symptom,
                  "Skip a failure that does not show this");
  verb.add_option_function<double>(
          "--confidence",
          [options](double percent) { options->repeats.confidence = percent / 100; },
          "That no step passes by luck (default: 99)")
      ->type_name("PERCENT")
      ->check(CLI::Range(50.0, 99.999).description(""));
  add_guest_options(verb, request);
  add_perf_options(verb, request);
  return options;
}

// For the searches, which choose the lab host's kernel themselves.
std::shared_ptr<Options> add_search_options(CLI::App& verb) {
  auto options = add_trial_options(verb);
  verb.add_option("--samples", options->repeats.samples,
                  "Runs on each end, to measure the rate (default: 10)")
      ->check(CLI::Range(1U, max_repeats).description(""));
  remove_options(verb, {"--kernel", "--module", "--connect", "--upstream-version"});
  return options;
}

void check_for_the_lab(bisect::BisectRequest& bisection) {
  Target& target = bisection.request.target;
  if (target == Target::automatic) target = bisect::lab_for(bisection);
  if (!is_lab(target)) {
    throw SetupError("only the lab can boot other kernels; for the target {}, see 'bisect verdict'",
                     name_of(target));
  }
  bisect::check(bisection);
}

}  // namespace

Action define_bisect_kernels(CLI::App& verb) {
  const auto options = add_search_options(verb);
  auto kernels = std::make_shared<std::vector<std::string>>();
  verb.add_option("kernels", *kernels, "Oldest first")->type_name(kernel_type)->required();
  auto out = std::make_shared<std::optional<fs::path>>();
  verb.add_option("--out", *out, "Folder to keep the consoles in, and to resume in")
      ->type_name("DIR");
  return [options, kernels, out] {
    check_for_the_lab(options->bisection);
    return bisect::search_in_the_lab(options->bisection, *kernels, options->repeats, *out,
                                     print_line)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
  };
}

Action define_bisect_git(CLI::App& verb) {
  const auto options = add_search_options(verb);
  auto history = std::make_shared<bisect::History>();
  auto recipe = std::make_shared<kbuild::Recipe>();
  verb.add_option("--tree", history->tree, "Linux's git repository, which is only read")
      ->type_name("DIR")
      ->required();
  verb.add_option("--good", history->good, "The older end")->type_name("REV")->required();
  verb.add_option("--bad", history->bad, "The newer end")->type_name("REV")->required();
  verb.add_option("--out", history->out, "Folder to work and resume in (default: bisect)")
      ->type_name("DIR");
  add_build_options(verb, *recipe);
  add_repeatable(verb, "--patch", history->patches, "FILE", "A patch for each step that lacks it");
  verb.add_option("pathspecs", history->pathspecs, "Try the commits that touch these first")
      ->type_name("PATHSPEC");
  return [options, history, recipe] {
    bisect::BisectRequest& bisection = options->bisection;
    bisection.request.lab.cpus_of_release_0_1 =
        bisect::has_cpus_of_release_0_1(history->out / bisect::bisect_state_file_name);
    check_for_the_lab(bisection);
    if (!is_plain_path(fs::weakly_canonical(fs::absolute(history->out)))) {
      throw SetupError("Linux cannot be built in {}; give an --out without spaces or the like",
                       fs::absolute(history->out).string());
    }
    recipe->for_every_area = bisect::needs_more_than_kvm(bisection);
    const auto tester = [&](const bisect::Checkout& checkout, unsigned runs) {
      return bisect::build_and_try(bisection, checkout, *recipe, history->out, runs);
    };
    history->builds = bisect::key_of_builds(bisection);
    const std::string question = bisect::question_for(bisection, *recipe, history->patches);
    return bisect::search_history(*history, question, options->repeats, tester, print_line)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
  };
}

Action define_bisect_verdict(CLI::App& verb) {
  const auto options = add_trial_options(verb);
  auto expected = std::make_shared<bisect::Expected>();
  verb.get_option("--target")->description("Where guests run (default: kvm)");
  CLI::Option* release =
      verb.add_option("--release", expected->release, "What uname -r must print");
  verb.add_option("--tree", expected->tree,
                  "Where the kernel was built (default: here, if one was)")
      ->type_name("DIR")
      ->excludes(release);
  add_repeat(verb, options->bisection.request);
  return [options, expected] {
    return static_cast<int>(
        bisect::judge_step(options->bisection, *expected, options->repeats.confidence, print_line));
  };
}

}  // namespace vpmu::cli
