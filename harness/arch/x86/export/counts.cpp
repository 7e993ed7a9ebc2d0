// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/export/counts.hpp"

#include <algorithm>

#include "harness/arch/x86/export/refusal.hpp"
#include "harness/arch/x86/program/count_predictor.hpp"
#include "harness/arch/x86/reproducer/default_pmu.hpp"
#include "harness/base/wait.hpp"

namespace vpmu::exporting {
namespace {

using Predicted = std::optional<ExpectedCount>;

// These are the things that are known only once the test runs, and that matter to a count.
struct Assumptions {
  bool longer_code = false;
  bool pmi_at_each_step = false;
  bool open_steps_fault = false;  // An open step is one that expects anything.
};

Observations imagined_run(const Script& script, const Assumptions& assumed) {
  const Program program = script.program();
  MachineCode code = compile(program, 0);
  std::vector<protocol::Observation> raw(script.lines.size());
  for (std::size_t index = 0; index < script.lines.size(); ++index) {
    const Line& line = script.lines[index];
    const bool is_open =
        line.expected.kind == Expectation::Kind::anything && line.step.accesses_a_register();
    if (line.expected.kind == Expectation::Kind::fault || (is_open && assumed.open_steps_fault))
      raw[index].fault = protocol::faulted + general_protection;
    if (assumed.longer_code) code.steps[index].before.instructions += instructions_around_a_step;
    if (!assumed.pmi_at_each_step) continue;
    raw.emplace_back().eax = static_cast<std::uint32_t>(code.steps[index].begin);
    raw.resize(raw.size() + script.handler.size());
  }
  return {program, code, {.pmis = assumed.pmi_at_each_step ? 1U : 0U, .idle_pmis = 0}, raw};
}

Seconds longest_time_of(const MachineCode& code) {
  Seconds time = 10ms;
  for (const CompiledStep& step : code.steps)
    time += 10ns * static_cast<double>(step.before.instructions) +
            100us * static_cast<double>(step.before.exits);
  return time;
}

// An ImaginedVcpu follows the scripts of one vCPU in turn. A copy goes on from the same state.
class ImaginedVcpu {
 public:
  ImaginedVcpu(const Capabilities& pmu, bool is_new)
      : predictor_(pmu, Tolerances::for_host({.vendor = pmu.vendor}, CountedEntries::some, true)) {
    if (!is_new) run(Script::of(Program(pmu).clear_pmu()), {});
  }

  std::vector<Predicted> run(const Script& script, const Assumptions& assumed) {
    Observations seen = imagined_run(script, assumed);
    const Clock::time_point started = now_;
    now_ += std::chrono::duration_cast<Clock::duration>(longest_time_of(seen.code()));
    predictor_.annotate(seen, started, now_);
    std::vector<Predicted> counts;
    for (const Reading& reading : seen.steps()) counts.push_back(reading.expected);
    return counts;
  }

 private:
  CountPredictor predictor_;
  Clock::time_point now_;
};

bool has_same_bounds(const ExpectedCount& one, const Predicted& other) {
  return other && one.base == other->base && one.open_ended == other->open_ended &&
         one.events.low() == other->events.low() && one.events.high() == other->events.high();
}

bool unmasks_the_pmi(const Line& line) {
  return line.step.op == Op::write_lvt && (line.step.value & protocol::apic::masked) == 0;
}

}  // namespace

std::vector<ScriptCounts> counts_in(const Reproducer& reproducer) {
  ImaginedVcpu plain_vcpu(default_pmu(reproducer.vendor.value(), reproducer.shape),
                          reproducer.new_vcpu);
  ImaginedVcpu longer_vcpu = plain_vcpu;
  ImaginedVcpu faulting_vcpu = plain_vcpu;
  ImaginedVcpu interrupted_vcpu = plain_vcpu;
  bool may_take_a_pmi = false;
  std::vector<ScriptCounts> all;
  for (const Script& script : reproducer.scripts) {
    may_take_a_pmi = may_take_a_pmi || std::ranges::any_of(script.lines, unmasks_the_pmi);
    const auto plain = plain_vcpu.run(script, {});
    const auto longer = longer_vcpu.run(script, {.longer_code = true});
    const auto faulting = faulting_vcpu.run(script, {.open_steps_fault = true});
    const auto interrupted_earlier = ImaginedVcpu(interrupted_vcpu).run(script, {});
    const auto interrupted = interrupted_vcpu.run(script, {.pmi_at_each_step = may_take_a_pmi});

    ScriptCounts& counts = all.emplace_back(script.lines.size());
    for (std::size_t index = 0; index < script.lines.size(); ++index) {
      const Line& line = script.lines[index];
      if (line.expected.kind != Expectation::Kind::count) continue;
      if (!plain[index] || !interrupted[index] || !longer[index])
        refuse(line, "the count does not follow from the program");
      CountBounds bounds{plain[index].value(), interrupted[index].value(), false};
      if (!has_same_bounds(bounds.without_pmis, faulting[index]))
        refuse(line, "the count depends on whether a step that expects anything faults");
      bounds.earlier_pmis_matter =
          !has_same_bounds(bounds.without_pmis, interrupted_earlier[index]);
      const std::uint64_t slack =
          longer[index].value().events.nominal - bounds.without_pmis.events.nominal;
      for (ExpectedCount* count : {&bounds.without_pmis, &bounds.with_pmis})
        count->events += {.below = slack, .above = slack};
      counts[index] = bounds;
    }
  }
  return all;
}

}  // namespace vpmu::exporting
