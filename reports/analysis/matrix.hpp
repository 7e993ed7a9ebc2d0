// SPDX-License-Identifier: GPL-2.0-or-later
// Many runs as one table: tests by configurations. HTML, Markdown and `features` all show this.
#pragma once

#include <list>

#include "reports/analysis/configuration.hpp"
#include "reports/analysis/evidence.hpp"
#include "reports/analysis/features.hpp"
#include "reports/analysis/rerun.hpp"

namespace vpmu {

// A run's host, or one of the others that a lab run boots for some tests.
struct Witness {
  std::string started;
  std::string hostname;
  std::string revision;
  HostFacts differences;  // from the column's facts; empty for the run's ordinary host
  Rerun rerun;
};

// All but its two counts are from one run: the newest of those with the worst status.
struct Cell {
  std::optional<Status> status{};  // nothing if it never ran
  std::uint32_t witness = 0;       // in Column::witnesses
  std::uint32_t runs = 0;
  std::uint32_t failures = 0;
  std::optional<SkipCause> skip_cause{};
  std::uint32_t command = 0;           // that the run recorded, in EvidenceStore::pieces()
  const Evidence* evidence = nullptr;  // but for a pass
  const Listing* listing = nullptr;
};

struct Row {
  std::string id;
  std::size_t index;
  Area area;
  std::string summary;
  std::string authority;
  Membership membership;
};

struct Column {
  Configuration configuration;
  std::vector<std::string> ids{};  // each of its runs' configurations has one
  std::vector<Witness> witnesses{};
  std::string started{};  // its newest run
  std::set<std::string> hosts{};
  std::set<std::string> warnings{};
  unsigned runs = 0;
  std::vector<Cell> cells{};                      // by Row::index; may be short
  std::vector<std::optional<Evidence>> passes{};  // the same; empty if its numbers are not kept

  [[nodiscard]] const Cell& cell(const Row& row) const;
  [[nodiscard]] const Evidence* evidence(const Row& row) const;
  [[nodiscard]] std::size_t count(Status status) const;

  // It has a new failure or an error, or its runs stopped early or tested nothing.
  [[nodiscard]] bool needs_attention() const;

  // Known failures count against both.
  [[nodiscard]] std::string verdict() const;
  [[nodiscard]] std::string score() const;
};

class Matrix {
 public:
  // The numbers of tests that passed are kept for this many of a CPU's newest configurations.
  static constexpr std::size_t detailed_configurations = 8;

  void add(const Results& run);

  // By feature, then by id.
  [[nodiscard]] std::vector<Row> rows() const;
  [[nodiscard]] const std::list<Column>& columns() const { return columns_; }
  [[nodiscard]] const EvidenceStore& store() const { return store_; }

 private:
  void add_tests(const Results& run, const std::string& guest_model);
  Column& column_for(Configuration configuration);
  bool keeps_numbers_of(Column& column);
  const Row& row_for(const TestResult& test);

  std::unordered_map<std::string, Row> rows_;
  std::list<Column> columns_;
  std::unordered_map<std::string, std::vector<Column*>> by_essence_;
  std::map<std::string, std::vector<Column*>> detailed_;  // by CPU
  EvidenceStore store_;
};

// A cell's symbol, so that its status can be read without colour.
struct Mark {
  const char* sign;
  const char* name;
  const char* meaning;
};
inline constexpr std::array marks{
    Mark{"✓", "pass", "The test ran, and each check held."},
    Mark{"✗", "fail", "A check failed or the guest died, and no known issue explains it."},
    Mark{"K", "known issue", "It failed in just the way that a known fault does."},
    Mark{"✓!", "unexpected pass", "It passed, though a known fault should have made it fail."},
    Mark{"–", "unsupported", "It was skipped, as the CPU or the kernel lacks what it needs."},
    Mark{"E", "error", "It could not be judged, through a fault of the suite or the set-up."},
    Mark{"S", "skipped for the host's set-up", "It was skipped, and another set-up would run it."},
    Mark{"·", "not run", "The run did not select it, did not have it, or stopped before it."}};
std::size_t mark_of(const Cell& cell);

}  // namespace vpmu
