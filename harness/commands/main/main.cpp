// SPDX-License-Identifier: GPL-2.0-or-later
// The program starts here. It parses the command line, calls the verb, and reports a failure.
#include <algorithm>
#include <csignal>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/commands/bisect/bare_metal.hpp"
#include "harness/commands/main/verbs.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"
#include "harness/lab/boot/lab_host.hpp"
#include "harness/runner/run/run.hpp"
#include "harness/runner/run/session.hpp"

namespace vpmu::cli {
namespace {

// Changing the environment is unsafe once a second thread runs, so it is all done here.
void prepare_environment(const ParsedCommandLine& parsed) {
  const auto uri = parsed.words.find("--connect");
  libvirt::set_environment(uri != parsed.words.end() ? std::optional(uri->second.front())
                                                     : std::nullopt);
  ignore_googletest_sharding();
}

int dispatch(int argc, char** argv) {
  const std::vector<VerbDefinition> verbs = all_verbs();
  const ParsedCommandLine parsed = parse_command_line(
      verbs, fmt::format("vpmucheck {} (revision {})", VPMU_VERSION, revision()), argc, argv);
  if (parsed.was_answered) return EXIT_SUCCESS;
  if (parsed.error) {
    record_refused_run(parsed);
    throw SetupError("{}; see --help", *parsed.error);
  }
  prepare_environment(parsed);
  return run_within_cache_limit(parsed);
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
