// SPDX-License-Identifier: GPL-2.0-or-later
// The journal syncs each of a run's events to the disk before the run goes on, so that the results
// survive a crash of the host.
#pragma once

#include <set>

#include "harness/base/handles.hpp"
#include "harness/results/json.hpp"

namespace vpmu {

inline constexpr int journal_format = 1;
inline constexpr const char* journal_file_name = "journal.jsonl";
inline constexpr std::string_view journal_mark = R"({"journal":)";

// A resumed run must be given these options again. The keys are their flags.
using RecordedOptions = std::map<std::string, std::string>;

class Journal : public EventWriter {
 public:
  // Starts a new journal. If `started` is absent, it continues the existing one instead.
  Journal(const fs::path& folder, const std::optional<std::string>& started,
          const RecordedOptions& options = {});

  // Records that the run ended by itself, so that no test in flight is to blame.
  void close(bool complete);

 private:
  void append(const std::string& line) const;

  UniqueFd file_;
};

struct JournaledRun {
  Results results;                      // Known issues have not been applied to these.
  RecordedOptions options{};            // The journals of release 0.1 have none.
  std::vector<TestResult> in_flight{};  // These tests started and got no verdict.
  bool host_rebooted = false;           // The host has rebooted since the last line.

  // Returns the tests that a resumed run must not start again.
  [[nodiscard]] std::set<TestKey> settled_tests() const;
};

// Throws SetupError if `folder` has no journal, or a damaged one.
JournaledRun read_journal(const fs::path& folder);

// Returns false if there is no journal, or if it ends before its first host. Throws SetupError if
// the journal is damaged.
bool journal_names_a_host(const fs::path& folder);

}  // namespace vpmu
