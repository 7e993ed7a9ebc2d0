// SPDX-License-Identifier: GPL-2.0-or-later
// The verb for a first run on hardware.
#include "harness/base/progress.hpp"
#include "harness/bug_report/bug_report.hpp"
#include "harness/cli/verbs.hpp"
#include "harness/host/facts.hpp"
#include "harness/run/run.hpp"
#include "reports/merge.hpp"

namespace vpmu::cli {
namespace {

// Never the lab, which says nothing of this machine.
Target target_here(const RunRequest& request) {
  const bool is_only_a_guest =
      !host::Facts::gather().cpu.hypervisor.empty() && host::why_kvm_is_unusable();
  return is_only_a_guest && !request.connect ? Target::self : Target::kvm;
}

// A run that cannot start leaves results that give the cause, and those are worth a report too.
ExitStatus run_what_is_safe(RunRequest request) {
  request.target = target_here(request);
  try {
    return run_and_record(request, write_reports).status;
  } catch (const SetupError& error) {
    say(error.what());
    return ExitStatus::cannot_start;
  }
}

}  // namespace

Action define_bug_report(CLI::App& verb) {
  auto request = std::make_shared<RunRequest>();
  add_selection(verb, *request);
  add_qemu(verb, request->lab.qemu);
  add_connect(verb, request->connect);
  add_perf_options(verb, *request);
  remove_options(verb, {"--dedicated-host", "--tests"});
  verb.add_option("--out", request->out, "Folder for the results and the file (default: results)")
      ->type_name("DIR");
  verb.add_flag("--resume", request->resume, "Go on with the run in --out, after a crash");
  const CLI::Option* pack_only =
      verb.add_flag("--pack-only")
          ->description("Run nothing, and pack the results that are in --out")
          ->excludes("--resume");
  return [request, pack_only] {
    const ExitStatus status = pack_only->empty() ? run_what_is_safe(*request) : ExitStatus::success;
    const fs::path file =
        bug_report::pack(request->out, {request->lab.qemu, request->connect},
                         [](const Results& run) { return report_of({run}, "html"); });
    print(fmt::format("Attach {} to your report. Host names are left out, and nothing was sent.\n",
                      file.string()));
    return static_cast<int>(status);
  };
}

}  // namespace vpmu::cli
