// SPDX-License-Identifier: GPL-2.0-or-later
// The command line. It parses and dispatches, and does nothing else.
#include <csignal>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/commands/bisect/bare_metal.hpp"
#include "harness/commands/main/cache_verb.hpp"
#include "harness/commands/main/manual.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"
#include "harness/lab/boot/lab_host.hpp"
#include "harness/runner/run/jobs.hpp"
#include "harness/runner/run/run.hpp"
#include "harness/runner/run/session.hpp"

namespace vpmu::cli {
namespace {

const CLI::App& chosen_verb(const CLI::App& app) {
  const CLI::App* verb = &app;
  while (!verb->get_subcommands().empty()) verb = verb->get_subcommands().front();
  return *verb;
}

// Changing the environment is unsafe once a second thread runs, so it is all done here.
void prepare_environment(const CLI::App& app) {
  const CLI::Option* connect = chosen_verb(app).get_option_no_throw("--connect");
  const bool has_uri = connect != nullptr && !connect->empty();
  libvirt::set_environment(has_uri ? std::optional(connect->as<std::string>()) : std::nullopt);
  ignore_googletest_sharding();
}

int dispatch(int argc, char** argv) {
  CLI::App app("Checks the performance counters that KVM gives its guests.", "vpmucheck");
  app.set_version_flag("--version",
                       fmt::format("vpmucheck {} (revision {})", VPMU_VERSION, revision()));
  app.add_flag_callback("--manual-page", [&] { throw CLI::CallForVersion(manual_page(app), 0); })
      ->group("")
      ->trigger_on_parse();
  Action chosen;
  const auto add_verb = [&](CLI::App& parent, const char* name, const char* help,
                            Action (*define)(CLI::App&)) {
    CLI::App& verb = *parent.require_subcommand(1)->add_subcommand(name, help);
    verb.callback([&chosen, action = define(verb)] { chosen = action; });
  };
  add_verb(app, "run", "Run the conformance tests", define_run);
  add_verb(app, "list", "List the tests", define_list);
  add_verb(app, "replay", "Run a reproducer", define_replay);
  add_verb(app, "explore", "Look for new faults with random programs", define_explore);
  add_verb(app, "compare", "Say what a patch series breaks and fixes, in the lab", define_compare);
  add_verb(app, "export", "Write a test as a KVM selftest, or for kvm-unit-tests", define_export);
  CLI::App& bisect = *app.add_subcommand("bisect", "Find where a test's verdict changed");
  add_verb(bisect, "kernels", "Search a list of kernels, in the lab", define_bisect_kernels);
  add_verb(bisect, "git", "Search Linux's history, in the lab", define_bisect_git);
  add_verb(bisect, "verdict", "Judge the running kernel, for git bisect run",
           define_bisect_verdict);
  add_verb(app, "doctor", "Say why a guest would get no PMU here, or a wrong one", define_doctor);
  add_verb(app, "bug-report", "Run what is safe on this machine, and pack it into one file",
           define_bug_report);
  add_verb(app, "report", "Merge results into one report", define_report);
  add_verb(app, "features", "Say what works on each CPU model", define_features);
  add_verb(app, "diff", "Show what changed between two runs", define_diff);
  add_verb(app, "exits", "Count and time the exits of running VMs", define_exits);
  add_verb(app, "cache", "Show what the cache holds, and prune it", define_cache);
  CLI::App& lab = *app.add_subcommand("lab", "Work with the emulated lab");
  add_verb(lab, "exec", "Run a command in a lab host", define_lab_exec);
  add_verb(lab, "shell", "Open a shell in a lab host", define_lab_shell);
  add_verb(lab, "qemu", "Run the emulator itself, with the PMU model", define_lab_qemu);
  add_verb(lab, "fetch", "Fetch Debian packages into the cache, and print where they are",
           define_lab_fetch);
  add_verb(lab, "kernels", "List the kernel versions that Debian offers", define_lab_kernels);
  add_verb(lab, "cpus", "List the CPUs that the lab can emulate", define_lab_cpus);
  add_verb(app, job_verb, "Run a job inside a lab host", define_lab_job);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    record_refused_run(app, error.what());
    throw SetupError("{}; see --help", error.what());
  }
  prepare_environment(app);
  return run_within_cache_limit(chosen_verb(app), chosen);
}

int report_failures(const Action& action) {
  try {
    return action();
  } catch (const Interrupted&) {
    say("interrupted");
    return 128 + SIGINT;
  } catch (const VmDied& death) {
    if (const auto console = death.evidence().find(console_evidence);
        console != death.evidence().end()) {
      say("the console ended with:\n" + last_lines(console->second, lab::console_lines_shown));
    }
    say(death.what());
    return static_cast<int>(ExitStatus::failure);
  } catch (const std::exception& error) {
    std::string line = error.what();
    std::ranges::replace(line, '\n', ' ');
    say(line);
    return static_cast<int>(ExitStatus::cannot_start);
  }
}

}  // namespace
}  // namespace vpmu::cli

int main(int argc, char** argv) {
  using namespace vpmu::cli;
  const int status =
      report_failures([&] { return vpmu::supervise([&] { return dispatch(argc, argv); }); });
  // git would take the usual status for "bad", and go on to a wrong answer.
  const bool under_git_bisect =
      argc > 2 && argv[1] == std::string("bisect") && argv[2] == std::string("verdict");
  return under_git_bisect && status == static_cast<int>(vpmu::ExitStatus::cannot_start)
             ? static_cast<int>(vpmu::bisect::StepStatus::abort)
             : status;
}
