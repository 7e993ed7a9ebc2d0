#include "harness/run/output_folder.hpp"

#include "harness/base/errors.hpp"
#include "harness/results/journal.hpp"

namespace vpmu {
namespace {

constexpr const char* has_not_ended = "the run was killed, or is still going";

void set_aside(const fs::path& folder) {
  // A second false start must not cost the results that the first one set aside.
  if (has_not_begun(folder)) fs::remove(folder / results_file_name);
  for (const std::string name : {results_file_name, journal_file_name}) {
    if (fs::exists(folder / name)) fs::rename(folder / name, folder / (name + previous_suffix));
  }
}

void write_no_results(const fs::path& folder, bool part_of_parent, const std::string& why) {
  write_file(folder / results_file_name,
             results_to_json({.warnings = {why}, .part_of_parent = part_of_parent}));
}

}  // namespace

bool has_not_begun(const fs::path& folder) {
  if (fs::exists(folder / journal_file_name)) return false;
  try {
    const Results results = load_results(folder);
    return results.host.target.empty() && results.tests.empty();
  } catch (const SetupError&) {
    return false;
  }
}

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  locks_.push_back(claim_folder(path_));
}

std::vector<fs::path> OutputFolder::parts() const {
  std::vector folders{path_};
  for (const fs::path& below : folders_with_results_in(path_)) {
    // Another run's --out may have made that folder.
    if (part_of_parent_in(below).value_or(false)) folders.push_back(below);
  }
  return folders;
}

void OutputFolder::start_afresh() const {
  for (const fs::path& part : parts()) set_aside(part);
  write_no_results(path_, false, has_not_ended);
}

void OutputFolder::add_part(const fs::path& folder, bool afresh) {
  locks_.push_back(claim_folder(folder));
  if (!afresh) return;
  set_aside(folder);
  write_no_results(folder, true, has_not_ended);
}

void OutputFolder::note_why_not_begun(const std::string& cause) const {
  for (const fs::path& part : parts()) {
    if (has_not_begun(part))
      write_no_results(part, part != path_, "the run could not start: " + cause);
  }
}

ResultsByFolder OutputFolder::load() const {
  ResultsByFolder runs;
  for (const fs::path& part : parts())
    runs[part == path_ ? "." : part.filename()] = load_results(part);
  return runs;
}

}  // namespace vpmu
