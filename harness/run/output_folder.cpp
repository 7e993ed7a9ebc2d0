// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/run/output_folder.hpp"

#include "harness/base/errors.hpp"
#include "harness/results/journal.hpp"

namespace vpmu {
namespace {

constexpr const char* has_not_ended = "the run was killed, or is still going";

void set_aside(const fs::path& folder) {
  // A second false start must not cost the results that the first one set aside.
  const bool was_a_false_start = has_not_begun(folder);
  for (const std::string name : {results_file_name, journal_file_name}) {
    if (was_a_false_start) fs::remove(folder / name);
    if (fs::exists(folder / name)) fs::rename(folder / name, folder / (name + previous_suffix));
  }
}

}  // namespace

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

void OutputFolder::write_no_results(const std::string& part, const std::string& why) const {
  write_file(path_ / part / results_file_name,
             results_to_json({.warnings = {why}, .part_of_parent = !part.empty(), .part = part}));
}

void OutputFolder::start_afresh() const {
  for (const fs::path& below : folders_with_results_in(path_)) {
    // Another run's --out may have made that folder.
    if (part_of_parent_in(below).value_or(false)) set_aside(below);
  }
  set_aside(path_);
  write_no_results("", has_not_ended);
}

void OutputFolder::add_part(const std::string& part, bool afresh) {
  locks_[part] = claim_folder(path_ / part);
  if (!afresh) return;
  set_aside(path_ / part);
  write_no_results(part, has_not_ended);
}

void OutputFolder::note_why_not_begun(const std::string& cause) const {
  for (const auto& [part, lock] : locks_) {
    if (has_not_begun(path_ / part)) write_no_results(part, "the run could not start: " + cause);
  }
}

ResultsByFolder OutputFolder::load() const {
  ResultsByFolder runs;
  for (const auto& [part, lock] : locks_)
    runs[part.empty() ? "." : part] = load_results(path_ / part);
  return runs;
}

}  // namespace vpmu
