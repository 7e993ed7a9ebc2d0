// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/export/counts.hpp"

#include <algorithm>

#include "harness/base/wait.hpp"
#include "harness/model/cpu_profiles.hpp"
#include "harness/program/count_predictor.hpp"

namespace vpmu::exporting {
namespace {

constexpr std::uint64_t instructions_around_a_step = 16;

// Only its faults and whether it took a PMI matter to the counts.
Observations imagined_run(const Script& script, bool takes_a_pmi) {
  const Program program = script.program();
  const MachineCode code = compile(program, 0);
  const protocol::Report report{.pmis = takes_a_pmi ? 1U : 0U, .idle_pmis = 0};
  std::vector<protocol::Observation> raw(protocol::observation_count(code.request, report.pmis));
  for (std::size_t index = 0; index < script.lines.size(); ++index) {
    if (script.lines[index].expected.kind == Expectation::Kind::fault)
      raw[index].fault = protocol::faulted + general_protection;
  }
  return {program, code, report, raw};
}

Seconds longest_time_of(const MachineCode& code) {
  Seconds time = 10ms;
  for (const CompiledStep& step : code.steps)
    time += 10ns * static_cast<double>(step.before.instructions) +
            100us * static_cast<double>(step.before.exits);
  return time;
}

bool unmasks_the_pmi(const Line& line) {
  return line.step.op == Op::write_lvt && (line.step.value & protocol::apic::masked) == 0;
}

}  // namespace

std::vector<std::vector<std::optional<ExpectedCount>>> counts_in(const Reproducer& reproducer) {
  Capabilities pmu = model::default_cpu_profile(reproducer.vendor.value()).pmu;
  pmu.general_width = static_cast<unsigned>(reproducer.shape.width.value_or(pmu.general_width));
  pmu.fixed_width = static_cast<unsigned>(reproducer.shape.fixed_width.value_or(pmu.fixed_width));
  CountPredictor predictor(
      pmu, Tolerances::for_host({.vendor = pmu.vendor}, CountedEntries::some, true));
  Clock::time_point now;
  if (!reproducer.new_vcpu) {
    Observations clearing = imagined_run(Script::of(Program(pmu).clear_pmu()), false);
    predictor.annotate(clearing, now, now);
  }

  std::vector<std::vector<std::optional<ExpectedCount>>> counts;
  bool may_take_a_pmi = false;
  std::uint64_t steps = 0;
  for (const Script& script : reproducer.scripts) {
    may_take_a_pmi = may_take_a_pmi || std::ranges::any_of(script.lines, unmasks_the_pmi);
    Observations seen = imagined_run(script, may_take_a_pmi);
    const Clock::time_point started = now;
    now += std::chrono::duration_cast<Clock::duration>(longest_time_of(seen.code()));
    predictor.annotate(seen, started, now);
    counts.emplace_back();
    for (const Reading& reading : seen.steps()) {
      auto& count = counts.back().emplace_back(reading.expected);
      ++steps;
      if (!count || count->event == Event::branches || count->events.nominal == 0) continue;
      const std::uint64_t slack = steps * instructions_around_a_step;
      count->events += {.below = slack, .above = slack};
    }
  }
  return counts;
}

}  // namespace vpmu::exporting
