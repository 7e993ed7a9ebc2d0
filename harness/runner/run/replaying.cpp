// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/replaying.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "harness/arch/x86/reproducer/text.hpp"
#include "harness/base/text.hpp"
#include "harness/results/terminal.hpp"
#include "harness/runner/fixture/replay.hpp"
#include "harness/runner/run/attempt.hpp"
#include "harness/runner/run/collector.hpp"
#include "harness/runner/run/jobs.hpp"
#include "harness/runner/run/run.hpp"

namespace vpmu {
namespace {

Results results_of(const Plan& plan) {
  Collector collector;
  announce(plan);
  run_plan(plan, collector);
  collector.results.complete = true;
  return collector.results;
}

TextColumn column_for(const Results& results) {
  TextColumn column{results.host.target + (results.host.emulated ? " (emulated)" : "")};
  auto evidence = results.tests.at(0).evidence;
  std::istringstream remarks(evidence[remarks_file_name]);
  for (std::string remark; std::getline(remarks, remark);) column.push_back(remark);
  return column;
}

TextColumn column_for(const Reproducer& reproducer) {
  TextColumn column{""};
  for (const Script& script : reproducer.scripts) {
    for (const Line& line : script.handler) column.push_back("on-pmi " + to_text(line));
    for (const Line& line : script.lines) column.push_back(to_text(line));
  }
  return column;
}

}  // namespace

ExitStatus replay_and_show(const RunRequest& request, bool beside_model) {
  const Plan plan = make_plan(request);
  std::vector<Results> runs{results_of(plan)};
  const bool is_amd = runs.front().host.vendor == name_of(Vendor::amd);
  const auto forms = parse_for_each_vendor(plan.jobs.front().source.reproducer.value(), "");
  std::vector columns(1, column_for(is_amd ? forms.front() : forms.back()));
  if (beside_model) {
    runs.push_back(results_of(
        make_plan({.target = is_amd ? Target::model_amd : Target::model_intel,
                   .lab = {.cpu = request.lab.cpu, .emulator_source = request.lab.emulator_source},
                   .reproducer = request.reproducer})));
  }
  std::string verdicts;
  for (const Results& run : runs) {
    columns.push_back(column_for(run));
    verdicts += '\n' + describe_host(run.host);
    for (const TestResult& test : run.tests) verdicts += describe_test(test, false);
    // A replay has no output folder to keep these in.
    const auto& evidence = run.tests.at(0).evidence;
    if (const auto console = evidence.find(console_evidence); console != evidence.end()) {
      verdicts += "Its console:\n" + console->second;
    }
    if (const auto timeline = evidence.find(timeline_file_name); timeline != evidence.end())
      verdicts += '\n' + timeline->second;
    for (const std::string& warning : run.warnings) verdicts += "WARNING: " + warning + '\n';
  }
  write_all(STDOUT_FILENO, without_controls(side_by_side(columns) + verdicts));
  return exit_status_of(runs.front());
}

}  // namespace vpmu
