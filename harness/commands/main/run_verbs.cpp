// SPDX-License-Identifier: GPL-2.0-or-later
// The verbs that run programs in guests, and `list`.
#include "harness/base/foreign_files.hpp"
#include "harness/base/tables.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/results/json.hpp"
#include "harness/results/run_reports.hpp"
#include "harness/runner/run/exploration.hpp"
#include "harness/runner/run/programs.hpp"
#include "harness/runner/run/replaying.hpp"
#include "harness/runner/run/run.hpp"
#include "reports/analysis/diff.hpp"
#include "reports/analysis/merge.hpp"
#include "reports/formats/catalogue.hpp"
#include "reports/formats/feature_table.hpp"

namespace vpmu::cli {
namespace {

std::vector<Results> runs_in(const ResultsByFolder& parts) {
  std::vector<Results> runs;
  for (const auto& [below, part] : parts) runs.push_back(part);
  return runs;
}

// The baseline is read first, since it may be the very folder that the run writes to.
std::optional<StoredRuns> load_baseline(const RunRequest& request) {
  if (!request.baseline) return std::nullopt;
  std::error_code absent;
  try {
    if (request.resume && fs::equivalent(*request.baseline, request.out, absent))
      throw SetupError("a resumed run cannot be its own baseline; give results.json.previous");
    return load_runs(*request.baseline);
  } catch (const std::exception& error) {
    if (!request.dry_run) record_refusal(request.out, error.what(), write_reports);
    throw;
  }
}

ExitStatus run_suites(const RunRequest& request) {
  std::optional<StoredRuns> baseline = load_baseline(request);
  if (request.dry_run) {
    print(describe_run(request));
    return ExitStatus::success;
  }
  const RunOutcome outcome = run_and_record(request, write_reports);
  print("The report is " + (request.out / html_report.file_name).string() + '\n');
  print('\n' + report_of(runs_in(outcome.runs), *feature_text_writer()));
  if (!baseline) return outcome.status;
  const Difference difference = compare_with_baseline(*std::move(baseline), outcome.runs);
  print("\nAgainst the baseline:\n" + to_text(difference, true));
  if (difference.regressed()) return ExitStatus::failure;
  return outcome.status_if_no_worse != ExitStatus::success ? outcome.status_if_no_worse
                                                           : difference.exit_status();
}

void add_choice_of_known_issues(CLI::App& verb, RunRequest& request) {
  add_known_issues(verb, request.known_issues);
  verb.add_flag("--no-default-known-issues", request.no_default_known_issues,
                "Leave vpmucheck's own known issues out");
}

void add_dedicated_host(CLI::App& verb, RunRequest& request) {
  verb.add_flag("--dedicated-host", request.settings.dedicated_host,
                "Allow what could kill every VM on this host");
}

}  // namespace

void write_reports(const fs::path& folder, const ResultsByFolder& parts) {
  const std::vector<Results> runs = runs_in(parts);
  for (const RunReport& report : {html_report, junit_report}) {
    spare_unless_marked(folder / report.file_name, report.mark);
    write_file(folder / report.file_name, report_of(runs, report.format));
  }
}

void add_guest_options(CLI::App& verb, RunRequest& request) {
  verb.add_option("--target", request.target, "Where guests run (default: auto)")
      ->type_name("TARGET")
      ->transform(one_of(target_names));
  verb.add_option("--cpu-model", request.cpu_models, "The guest's CPU (default: host-passthrough)")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->expected(1);
  verb.add_option("--vmm", request.vmm,
                  fmt::format("What starts the guests (default: {}, but {} to explore)",
                              VmmOptions().backend, direct_vmm))
      ->type_name("NAME")
      ->transform(one_of(backend_names()));
  add_connect(verb, request.connect);
  verb.add_option_function<std::string>(
          "--upstream-version",
          [&request](const std::string& text) {
            std::string_view rest = text;
            request.upstream_version = take_version(rest);
            if (!request.upstream_version || !rest.empty()) {
              throw CLI::ValidationError("--upstream-version", "it takes a version such as 6.12");
            }
          },
          "The upstream Linux whose KVM a vendor's kernel has")
      ->type_name("VERSION");
  verb.add_option("--tolerances", request.tolerances, "Other bounds, for the CPUs that this names")
      ->type_name("FILE");
  add_lab_options(verb, request.lab);
}

void add_perf_options(CLI::App& verb, RunRequest& request) {
  verb.add_option("--guest-kernel", request.guest_kernel, "The Linux guest's kernel")
      ->type_name(kernel_type);
  verb.add_option("--perf", request.settings.perf, "The perf under test")->type_name("PATH");
  add_dedicated_host(verb, request);
}

void add_selection(CLI::App& verb, RunRequest& request) {
  add_repeatable(verb, "--area", request.areas, "AREA", "Only this area")
      ->transform(one_of(area_names));
  add_repeatable(verb, "--filter", request.filters, "GLOB",
                 "Only tests whose id or topic matches, or after a !, does not");
  add_repeatable(verb, "--tests", request.tests, "DIR", "Add each reproducer in it, as Own.NAME");
}

void add_several_lab_cpus(CLI::App& verb, RunRequest& request, const std::string& help) {
  remove_options(verb, {"--lab-cpu"});
  add_repeatable(verb, "--lab-cpu", request.lab_cpus, "NAME", help)
      ->transform(one_of(names_in(model::cpu_profiles())));
}

void add_jobs(CLI::App& verb, RunRequest& request) {
  verb.add_option("-j,--jobs", request.jobs,
                  "Lab hosts to run at once (default: as many as the cores and memory allow)")
      ->check(CLI::Range(1U, 1024U));
}

void add_trace(CLI::App& verb, RunRequest& request) {
  verb.add_flag("--trace", request.settings.trace,
                "Keep a timeline of what KVM and perf did in each failure");
}

void add_repeat(CLI::App& verb, RunRequest& request) {
  verb.add_option("--repeat", request.settings.repeat,
                  "Run this often, and give the rate of failure")
      ->check(CLI::Range(1U, max_repeats));
}

Action define_run(CLI::App& verb) {
  auto request = std::make_shared<RunRequest>();
  add_selection(verb, *request);
  add_guest_options(verb, *request);
  remove_options(verb, {"--cpu-model"});
  add_repeatable(verb, "--cpu-model", request->cpu_models, "NAME",
                 "The guest's CPU (default: host-passthrough)");
  add_several_lab_cpus(verb, *request, lab_cpu_help());
  verb.add_option("--out", request->out, "Folder for results.json (default: results)")
      ->type_name("DIR");
  add_choice_of_known_issues(verb, *request);
  verb.add_option("--require", request->required, "Fail if a test that this lists is skipped")
      ->type_name("FILE");
  verb.add_option("--must-pass", request->must_pass,
                  "Fail if a test that this lists does not pass, known issue or not")
      ->type_name("FILE");
  verb.add_option("--baseline", request->baseline,
                  "Fail only on what is worse than in these results")
      ->type_name("DIR");
  add_repeat(verb, *request);
  add_trace(verb, *request);
  add_gdb(verb, request->lab);
  add_jobs(verb, *request);
  verb.add_flag("--resume", request->resume, "Go on with the run in --out, after a crash");
  add_perf_options(verb, *request);
  add_duration(verb, "--soak", request->settings.soak,
               "How long the test Survival.Soak runs (default: 2s)");
  verb.add_flag("--dry-run", request->dry_run, "Print the plan, and run and fetch nothing");
  return [request] { return static_cast<int>(run_suites(*request)); };
}

void record_refused_run(const CLI::App& app, const std::string& cause) {
  const bool is_bug_report = app.got_subcommand("bug-report");
  const CLI::App& verb = *app.get_subcommand(is_bug_report ? "bug-report" : "run");
  const CLI::results_t& out = verb.get_option("--out")->results();
  if (!verb.parsed() || verb.count(is_bug_report ? "--pack-only" : "--dry-run") > 0) return;
  for (const std::string& folder : out) record_refusal(folder, cause, write_reports);
  // The default folder is not made for this, but an earlier run's reports in it must go.
  const fs::path usual = RunRequest().out;
  if (out.empty() && fs::exists(usual / results_file_name))
    record_refusal(usual, cause, write_reports);
}

Action define_replay(CLI::App& verb) {
  auto request = std::make_shared<RunRequest>();
  verb.add_option("file", request->reproducer, "The reproducer")->required();
  const CLI::Option* beside =
      verb.add_flag("--beside-model")->description("Also show what the bare model sees");
  add_guest_options(verb, *request);
  add_repeat(verb, *request);
  add_trace(verb, *request);
  add_gdb(verb, request->lab);
  return
      [request, beside] { return static_cast<int>(replay_and_show(*request, !beside->empty())); };
}

Action define_explore(CLI::App& verb) {
  auto request = std::make_shared<RunRequest>();
  request->out = "explored";
  explore::Options& options = request->exploration.emplace();
  verb.add_option("--seed", options.seed, "Chooses the random programs (default: 1)");
  add_duration(verb, "--duration", options.duration, "How long to explore (default: 5m)");
  verb.add_option("--out", request->out, "Folder for the reproducers (default: explored)")
      ->type_name("DIR");
  add_choice_of_known_issues(verb, *request);
  add_guest_options(verb, *request);
  add_dedicated_host(verb, *request);
  return [request] { return static_cast<int>(explore_and_record(*request)); };
}

Action define_list(CLI::App& verb) {
  auto request = std::make_shared<RunRequest>();
  auto files = std::make_shared<std::vector<fs::path>>();
  add_selection(verb, *request);
  verb.add_option("--markdown", *files,
                  "Write the catalogue, with where these results show each test ran")
      ->type_name("RESULTS");
  const CLI::Option* json = add_json(verb);
  const CLI::Option* programs =
      verb.add_flag("--programs")
          ->description("Run the tests in the lab, and print the steps that each took")
          ->excludes("--json");
  verb.get_option("--markdown")->excludes("--json")->excludes("--programs");
  return [request, files, json, programs] {
    const auto tests = select_tests(catalogue_with(load_own_tests(request->tests)), request->areas,
                                    request->filters);
    if (!programs->empty()) {
      const auto texts = program_texts(*request, tests);
      for (const TestInfo& test : tests) print(catalogue_as_text({test}) + texts.at(test.id()));
      return EXIT_SUCCESS;
    }
    if (!json->empty()) {
      print(catalogue_as_json(tests));
      return EXIT_SUCCESS;
    }
    std::vector<Results> runs;
    std::ranges::transform(*files, std::back_inserter(runs), load_results);
    print(runs.empty() ? catalogue_as_text(tests) : catalogue_as_markdown(tests, runs));
    return EXIT_SUCCESS;
  };
}

}  // namespace vpmu::cli
