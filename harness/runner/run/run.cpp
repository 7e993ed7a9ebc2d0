// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/run.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/results/json.hpp"
#include "harness/runner/plan/dry_run.hpp"
#include "harness/runner/run/jobs.hpp"
#include "harness/runner/run/output_folder.hpp"
#include "harness/runner/run/policy_files.hpp"
#include "harness/runner/run/recorder.hpp"
#include "harness/runner/run/same_options.hpp"

namespace vpmu {
namespace {

// The jobs whose results go into one results.json.
struct Recording {
  enum class Progress { none, begun, complete };  // in the run that is being resumed

  Plan plan;
  std::string part;
  fs::path folder;
  Progress progress = Progress::none;
};

// A request, checked against the run that it resumes, and split into its parts.
struct CheckedRun {
  Plan plan;
  verdict::Policy policy;
  std::vector<Recording> recordings;
};

bool has_a_run_to_resume(const fs::path& folder) {
  return fs::exists(folder / journal_file_name) && !has_not_begun(folder);
}

bool is_complete(const fs::path& folder) {
  return has_a_run_to_resume(folder) && read_journal(folder).results.complete;
}

// Components run in order, so a resumed run goes on with the first that is not complete.
std::vector<Recording> recordings_for(const RunRequest& request, const Plan& plan) {
  std::vector<Recording> recordings;
  for (const std::string& part : plan.parts()) {
    Recording& next = recordings.emplace_back(
        Recording{plan.only(part), part, part.empty() ? request.out : request.out / part});
    if (part.empty()) continue;
    next.plan.why_emulated.clear();  // the first part has said it
    if (part_of_parent_in(next.folder).value_or(true)) continue;
    throw SetupError("{} holds another run's results; move them, or choose another --out",
                     next.folder.string());
  }
  if (!request.resume) return recordings;
  auto next = recordings.begin();
  for (; next + 1 != recordings.end() && is_complete(next->folder); ++next) {
    load_results(next->folder);  // as a crash may have damaged them
    next->progress = Recording::Progress::complete;
  }
  if (!has_a_run_to_resume(next->folder)) return recordings;
  read_unfinished_run(next->folder);  // which refuses a run that is complete
  next->progress = Recording::Progress::begun;
  return recordings;
}

CheckedRun check(RunRequest& request) {
  std::optional<JournaledRun> earlier;
  if (request.resume) take_defaults_of(earlier.emplace(read_journal(request.out)), request);
  Plan plan = make_plan(request);
  verdict::Policy policy = load_policy(request, plan);
  for (Job& job : plan.jobs) job.flaky_rates = flaky_rates_in(policy, job);
  if (earlier) require_same_options(*earlier, request, plan);
  auto recordings = recordings_for(request, plan);
  return {std::move(plan), std::move(policy), std::move(recordings)};
}

std::string current_failure() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const Interrupted&) {
    return "it was interrupted";
  }
}

void record(Recording recording, const CheckedRun& run, const RunRequest& request) {
  Recorder recorder(recording.folder,
                    {run.policy, recording.plan.cpu_models, revision(), recording.part,
                     options_to_record(request, run.plan),
                     recording.plan.jobs.front().setup_arguments, !request.cpu_models.empty()},
                    stdout);
  if (recording.progress == Recording::Progress::begun) recording.plan.drop(recorder.resume());
  try {
    announce(recording.plan);
    run_plan(recording.plan, recorder);
  } catch (...) {
    if (recorder.has_begun()) recorder.finish(current_failure());
    throw;
  }
  recorder.finish();
}

// The user must hear the first failure, and not that the disk is still full.
void try_to_report(const std::function<void()>& report) {
  try {
    report();
  } catch (const std::exception&) {
    return;
  }
}

// Until the request is accepted, only the reports change, so that they cannot show an earlier run's
// success. Those of a run that can be resumed show already that it stopped early.
CheckedRun check_and_report(RunRequest& request, const WriteReports& write_reports) {
  if (!request.resume) write_reports(request.out, {{".", results_of_a_pending_run()}});
  try {
    return check(request);
  } catch (...) {
    try_to_report([&, cause = current_failure()] {
      write_reports(request.out, {{".", results_of_a_refused_run(cause)}});
    });
    throw;
  }
}

RunOutcome outcome_of(ResultsByFolder runs, const verdict::Policy& policy) {
  Results all{.complete = true};
  for (const auto& [folder, run] : runs) {
    all.tests.insert(all.tests.end(), run.tests.begin(), run.tests.end());
    all.warnings.insert(all.warnings.end(), run.warnings.begin(), run.warnings.end());
  }
  const ExitStatus status = exit_status_of(all);
  const bool breaks_a_list = std::ranges::any_of(all.tests, [&](const TestResult& test) {
    return test.must_pass ? !has_passed(test.status)
                          : test.status == Status::error && policy.required.contains(test.id);
  });
  const bool stands = status == ExitStatus::all_skipped || breaks_a_list || all.had_no_pmu();
  return {std::move(runs), status, stands ? status : ExitStatus::success};
}

}  // namespace

RunOutcome run_and_record(RunRequest request, const WriteReports& write_reports) {
  OutputFolder out(request.out);
  const auto report = [&] { write_reports(request.out, out.load()); };
  request.resume = request.resume && !has_not_begun(request.out);
  const CheckedRun run = check_and_report(request, write_reports);
  try {
    if (!request.resume) out.start_afresh(request.baseline);
    for (const Recording& recording : run.recordings) {
      if (!recording.part.empty())
        out.add_part(recording.part, recording.progress == Recording::Progress::none);
    }
    for (const Recording& recording : run.recordings) {
      if (recording.progress == Recording::Progress::complete) continue;
      record(recording, run, request);
      report();
    }
    return outcome_of(out.load(), run.policy);
  } catch (...) {
    try_to_report([&, cause = current_failure()] {
      out.note_why_not_begun(cause);
      report();
    });
    throw;
  }
}

void record_refusal(const fs::path& out, const std::string& cause,
                    const WriteReports& write_reports) {
  try_to_report([&] {
    const OutputFolder held(out);
    write_reports(out, {{".", results_of_a_refused_run(cause)}});
  });
}

std::string describe_run(RunRequest request) {
  request.resume = request.resume && !has_not_begun(request.out);
  CheckedRun run = check(request);
  Plan left;
  for (Recording& recording : run.recordings) {
    if (recording.progress == Recording::Progress::complete) continue;
    if (recording.progress == Recording::Progress::begun)
      recording.plan.drop(read_unfinished_run(recording.folder).settled_tests());
    std::ranges::move(recording.plan.jobs, std::back_inserter(left.jobs));
  }
  announce(run.plan);
  return describe(left);
}

void announce(const Plan& plan) {
  if (!plan.why_emulated.empty()) say("using the emulated lab, because " + plan.why_emulated);
}

std::string revision() { return read_setting(libexec("revision")).value_or("unknown"); }

}  // namespace vpmu
