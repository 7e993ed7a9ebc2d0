// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/output_folder.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/lab/boot/lab_host.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/run_reports.hpp"

namespace vpmu {
namespace {

constexpr std::array marks_of_records{std::pair{results_file_name, results_mark},
                                      std::pair{journal_file_name, journal_mark}};

void remove_if_empty(const fs::path& folder) { rmdir(folder.c_str()); }

// The results hold a copy of each evidence file. A file that differs from its copy was edited by
// the user, and so it stays.
void remove_evidence(const fs::path& folder) {
  Results run;
  try {
    run = load_results(folder);
  } catch (const SetupError&) {
    return;
  }
  for (const TestResult& test : run.tests) {
    if (test.evidence.empty()) continue;
    const fs::path evidence = folder / evidence_folder_of(test, run);
    for (const auto& [name, content] : test.evidence) {
      const fs::path file = evidence / as_file_name(name);
      if (try_read_file(file) == content) fs::remove(file);
    }
    remove_if_empty(evidence);
    remove_if_empty(evidence.parent_path());
  }
}

void set_aside(const fs::path& folder, const std::optional<fs::path>& baseline = std::nullopt) {
  // A second run that fails to start must not displace the results that the first one set aside.
  const bool was_a_false_start = has_not_begun(folder);
  remove_evidence(folder);
  for (const auto& [name, mark] : marks_of_records) {
    const fs::path file = folder / name;
    const fs::path previous = file.string() + previous_suffix;
    spare_unless_marked(file, mark);
    if (was_a_false_start) fs::remove(file);
    if (!fs::exists(file)) continue;
    std::error_code absent;
    if (baseline && fs::equivalent(*baseline, previous, absent)) move_to_backup(previous);
    spare_unless_marked(previous, mark);
    fs::rename(file, previous);
  }
}

bool is_a_file_of_a_run(const fs::path& file) {
  const std::string name = file.filename();
  for (const auto& [record, mark] : marks_of_records) {
    if (name == record || name == std::string(record) + previous_suffix)
      return has_mark(file, mark);
  }
  for (const RunReport& report : {html_report, junit_report}) {
    if (name == report.file_name) return has_mark(file, report.mark);
  }
  return name.starts_with("lab-console-") && name.ends_with(".log") &&
         has_mark(file, lab::console_mark);
}

}  // namespace

Results results_of_a_pending_run() {
  return {.warnings = {"the run was killed, or is still going"}};
}

Results results_of_a_refused_run(const std::string& cause) {
  return {.warnings = {"the run could not start: " + cause}};
}

void remove_run(const fs::path& folder) {
  remove_evidence(folder);
  for (const fs::path& file :
       std::vector<fs::path>(fs::directory_iterator(folder), fs::directory_iterator())) {
    if (is_a_file_of_a_run(file)) fs::remove(file);
  }
  remove_if_empty(folder);
}

bool has_not_begun(const fs::path& folder) {
  try {
    const Results results = load_results(folder);
    return results.host.target.empty() && results.tests.empty() && !journal_names_a_host(folder);
  } catch (const SetupError&) {
    return false;
  }
}

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  locks_[""] = claim_folder(path_);
}

void OutputFolder::write_placeholder(const std::string& subrun, Results results) const {
  results.is_later_subrun = !subrun.empty();
  results.subrun = subrun;
  write_file(path_ / subrun / results_file_name, results_to_json(results));
}

void OutputFolder::start_afresh(const std::optional<fs::path>& baseline) const {
  for (const fs::path& below : folders_with_results_in(path_)) {
    // A subfolder that is not a subrun may be another run's --out, so it is left alone.
    if (is_later_subrun_in(below).value_or(false)) set_aside(below, baseline);
  }
  set_aside(path_, baseline);
  write_placeholder("", results_of_a_pending_run());
}

void OutputFolder::add_subrun(const std::string& subrun, bool afresh) {
  locks_[subrun] = claim_folder(path_ / subrun);
  if (!afresh) return;
  set_aside(path_ / subrun);
  write_placeholder(subrun, results_of_a_pending_run());
}

void OutputFolder::note_why_not_begun(const std::string& cause) const {
  for (const auto& [subrun, lock] : locks_) {
    if (has_not_begun(path_ / subrun)) write_placeholder(subrun, results_of_a_refused_run(cause));
  }
}

ResultsByFolder OutputFolder::load() const {
  ResultsByFolder runs;
  for (const auto& [subrun, lock] : locks_)
    runs[subrun.empty() ? "." : subrun] = load_results(path_ / subrun);
  return runs;
}

}  // namespace vpmu
