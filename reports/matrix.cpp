#include "reports/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/results/json.hpp"

namespace vpmu {
namespace {

std::string cpu_of(const Fingerprint& host) {
  if (host.cpu.empty()) return "Hosts that did not report";
  if (host.emulated) {
    return fmt::format("{}{}{} (emulated)", host.lab_cpu.empty() ? "" : host.lab_cpu + " in ",
                       host.target, host.noise_seed ? " with noise" : "");
  }
  std::string name = fmt::format("{} (family {}, model {})", host.cpu, host.family, host.model);
  if (!host.hypervisor.empty()) name += ", in a VM";
  return host.target == "self" ? name + ", own PMU only" : name;
}

std::string qemu_of(const Fingerprint& host) {
  if (host.direct_vmm) return "none";
  return host.qemu == Version{} ? "" : to_text(host.qemu);
}

// A column shows the facts of the run's ordinary host, so a test that ran on another says so.
std::map<std::string, std::string> notes_on_hosts(const Results& run) {
  std::map<std::string, std::string> notes;
  for (const Fingerprint& host : run.hosts) {
    if (host.setup == run.host.setup) continue;
    auto ordinary = fields_of(run.host);
    std::vector<std::string> differences;
    for (const auto& [name, value] : fields_of(host)) {
      if (ordinary[name] != value) differences.push_back(fmt::format("{} {}", name, value));
    }
    if (differences.empty()) continue;
    notes[host.name] = fmt::format("It ran on a host with {}.", fmt::join(differences, ", "));
  }
  return notes;
}

}  // namespace

const Cell& Column::cell(std::size_t index) const {
  static const Cell never_run;
  return index < cells.size() ? cells[index] : never_run;
}

std::size_t Column::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(cells, std::optional(status), &Cell::status));
}

std::string Column::verdict() const {
  if (count(Status::fail) > 0) return "fails";
  const std::size_t known = count(Status::known_fail);
  if (known + count(Status::pass) + count(Status::unexpected_pass) == 0) return "not run";
  if (count(Status::error) + incomplete_runs > 0) return "incomplete";
  return known > 0 ? "has known faults" : "passes";
}

std::string Column::score() const {
  const std::size_t passed = count(Status::pass) + count(Status::unexpected_pass);
  const std::size_t judged = passed + count(Status::fail) + count(Status::known_fail);
  // Rounded down, so that 100% means all.
  return judged == 0 ? "no score"
                     : fmt::format("{} of {} ({}%)", passed, judged, passed * 100 / judged);
}

void Matrix::add(const Results& run) {
  const auto notes = notes_on_hosts(run);
  std::map<std::string, Column*> by_guest_model;
  for (const TestResult& test : run.tests) {
    Column*& column = by_guest_model[test.cpu_model];
    if (column == nullptr) column = &column_for(run, test.cpu_model);
    if (const auto note = notes.find(test.host); note != notes.end()) {
      TestResult noted = test;
      noted.messages.push_back(note->second);
      add_test(*column, noted);
    } else {
      add_test(*column, test);
    }
  }
  if (run.tests.empty()) column_for(run, "");

  auto& detailed = detailed_[cpu_of(run.host)];
  for (const auto& [guest_model, column] : by_guest_model) {
    std::erase_if(detailed, [same = column](const auto& entry) { return entry.second == same; });
    detailed.emplace(column->started, column);
  }
  while (detailed.size() > detailed_configurations) {
    for (Cell& cell : detailed.begin()->second->cells) {
      if (cell.status == Status::pass) cell.example.reset();
    }
    detailed.erase(detailed.begin());
  }
}

Column& Matrix::column_for(const Results& run, const std::string& guest_model) {
  const Fingerprint& host = run.host;
  Column& column =
      columns_[{host.emulated, cpu_of(host), host.describe_kernel(), qemu_of(host), guest_model}];
  if (run.started >= column.started) {
    column.started = run.started;
    column.facts = fields_of(host);
  }
  if (!host.hostname.empty()) column.hosts.insert(host.hostname);
  column.warnings.insert(run.warnings.begin(), run.warnings.end());
  ++column.runs;
  // Its skips would hide behind the passes of the column's other runs.
  const bool tested_nothing = run.count(Status::skip) == run.tests.size();
  if (!run.complete || tested_nothing) ++column.incomplete_runs;
  return column;
}

void Matrix::add_test(Column& column, const TestResult& test) {
  auto row = rows_.find(test.id);
  if (row == rows_.end()) {
    row = rows_.emplace(test.id, Row{rows_.size(), test.area, test.summary, test.authority}).first;
  }
  if (column.cells.size() < rows_.size()) column.cells.resize(rows_.size());
  Cell& cell = column.cells[row->second.index];
  if (test.status != Status::skip) cell.runs += test.runs;
  cell.failures += test.failures;
  if (cell.status && worse_of(*cell.status, test.status) == cell.status) return;
  cell.status = test.status;
  cell.blocked_by_setup = test.skip_cause == SkipCause::setup;
  cell.example = example_of(test);
}

// Many runs have the same skip or known failure, so they share one copy of it.
std::shared_ptr<const TestResult> Matrix::example_of(const TestResult& test) {
  if (test.status == Status::pass) return std::make_shared<TestResult>(test);
  auto& example =
      examples_[fmt::format("{} {} {} {} {}", test.id, name_of(test.status), test.blame(),
                            test.known_issue, fmt::join(test.messages, "\n"))];
  if (!example) example = std::make_shared<TestResult>(test);
  return example;
}

std::vector<std::pair<std::string, Row>> Matrix::rows() const {
  std::vector<std::pair<std::string, Row>> sorted(rows_.begin(), rows_.end());
  std::ranges::sort(sorted, {},
                    [](const auto& row) { return std::tie(row.second.area, row.first); });
  return sorted;
}

// The first marks are in the order of Status.
std::size_t mark_of(const Cell& cell) {
  if (!cell.status) return marks.size() - 1;
  if (cell.status == Status::skip && cell.blocked_by_setup) return marks.size() - 2;
  return static_cast<std::size_t>(*cell.status);
}

}  // namespace vpmu
