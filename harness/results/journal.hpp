// SPDX-License-Identifier: GPL-2.0-or-later
// A run's events, on the disk before the run goes on, so that they outlive the host.
#pragma once

#include <set>

#include "harness/base/handles.hpp"
#include "harness/results/json.hpp"

namespace vpmu {

inline constexpr int journal_format = 1;
inline constexpr const char* journal_file_name = "journal.jsonl";
inline constexpr std::string_view journal_mark = R"({"journal":)";

// The options that a resumed run must be given again, by their flags.
using RecordedOptions = std::map<std::string, std::string>;

class Journal : public EventWriter {
 public:
  // Starts a new journal, or with no time given, continues the one that is there.
  Journal(const fs::path& folder, const std::optional<std::string>& started,
          const RecordedOptions& options = {});

  // Says that the run ended by itself, so that no test in flight is to blame.
  void close(bool complete);

 private:
  void append(const std::string& line) const;

  UniqueFd file_;
};

struct JournaledRun {
  Results results;                      // as they were judged, without known issues
  RecordedOptions options{};            // none in the journals of release 0.1
  std::vector<TestResult> in_flight{};  // started, and without a verdict
  bool host_rebooted = false;           // since the journal's last line

  // Those that a resumed run must not start again.
  [[nodiscard]] std::set<TestKey> settled_tests() const;
};

// Throws SetupError if `folder` has no journal, or a damaged one.
JournaledRun read_journal(const fs::path& folder);

// False if there is no journal, or it ends before its first host. Throws SetupError if damaged.
bool journal_names_a_host(const fs::path& folder);

// Also refuses a run that is complete.
JournaledRun read_unfinished_run(const fs::path& folder);

}  // namespace vpmu
