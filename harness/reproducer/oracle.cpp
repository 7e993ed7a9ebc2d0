#include "harness/reproducer/oracle.hpp"

#include <algorithm>

#include "harness/model/pmu.hpp"

namespace vpmu {
namespace {

// Stands in for the emulator: it tallies each step's work, and carries the PMI to the handler.
class Simulation {
 public:
  Simulation(const Capabilities& pmu, const Perturbation& perturbation)
      : parameters_(pmu), perturbation_(perturbation) {
    run(Script::of(Program(pmu).clear_pmu_and_events()));
  }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  std::vector<Prediction> run(const Script& script) {
    const MachineCode code = compile(script.program(), 0);
    pmis_ = {};
    std::vector<Prediction> predictions;
    for (const CompiledStep& compiled : code.steps) {
      retire(compiled.before, script);
      predictions.push_back(carry_out(script.lines.at(predictions.size()).step));
      retire(compiled.after, script);
    }
    return predictions;
  }

 private:
  model::Pmu pmu() { return {parameters_, cpu_}; }

  void retire(const Work& work, const Script& script) {
    for (const unsigned context : {0U, unsigned{LAB_PMU_CONTEXT_USER}}) {
      const Work done = context == cpu_.context ? work : Work{};
      tallies_.instructions[context] += done.instructions + perturbation_.extra_events;
      tallies_.branches[context] += done.branches + perturbation_.extra_events;
    }
    const auto before = state_.counters;
    const LabPmuPollResult result = pmu().poll();
    if (!result.raise_pmi || (lvt_ & protocol::apic::masked) != 0) return;

    const auto overflows = std::ranges::count_if(parameters_.counters, [&](Counter counter) {
      return state_.counters.at(counter.slot()) < before.at(counter.slot());
    });
    ++pmis_.value;
    pmis_.merged_pmis += static_cast<std::uint64_t>(std::max(overflows, 1L) - 1);
    if (result.mask_lvt) lvt_ |= protocol::apic::masked;
    for (const Line& line : script.handler) carry_out(line.step);
  }

  Prediction carry_out(const Step& step) {
    std::uint64_t value = 0;
    LabPmuAccess access = LAB_PMU_DONE;
    switch (step.op) {
      case Op::write_msr: access = write(step); break;
      case Op::read_msr: access = pmu().read_msr(step.msr(), value); break;
      case Op::rdpmc: access = pmu().rdpmc(step.operand, value); break;
      case Op::enter_user: cpu_.context = LAB_PMU_CONTEXT_USER; break;
      case Op::leave_user: cpu_.context = 0; break;
      case Op::write_lvt: lvt_ = step.value; break;
      case Op::read_lvt: value = lvt_; break;
      case Op::count_pmis: return pmis_;
      default: break;
    }
    return {access == LAB_PMU_FAULT, value};
  }

  LabPmuAccess write(const Step& step) {
    const LabPmuAccess access = pmu().write_msr(step.msr(), step.value);
    const auto counter = access == LAB_PMU_DONE ? identify(step.msr())->counter() : std::nullopt;
    if (!counter) return access;
    std::uint64_t& value = state_.counters.at(counter->slot());
    value -= std::min(value, perturbation_.overflow_delay);
    return access;
  }

  model::Parameters parameters_;
  Perturbation perturbation_;
  model::State state_{};
  LabPmuTallies tallies_{};
  LabPmuCpu cpu_{.state = reinterpret_cast<std::uint64_t*>(&state_),
                 .tallies = &tallies_,
                 .pc = 0,
                 .registers = {},
                 .tsc = 0,
                 .context = 0,
                 .index = 0,
                 .is_hypervisor = false,
                 .halting = false,
                 .access = [](void*, std::uint64_t, void*, std::uint64_t, bool) { return false; },
                 .emulator = nullptr};
  std::uint64_t lvt_ = protocol::apic::masked;
  Prediction pmis_;
};

// Exits and the agent's handler add events, and a PMI skids. The steps between the extremes are
// there since an overflow that moves can cross a write to its selector, and cross back.
std::vector<Perturbation> perturbations(std::uint64_t skid) {
  constexpr std::uint64_t most_extra_events = 1024;
  std::vector<Perturbation> all{{}, {.overflow_delay = max_skid / 4}, {.overflow_delay = max_skid}};
  if (skid > max_skid) all.push_back({.overflow_delay = skid});
  for (std::uint64_t events = 1; events <= most_extra_events; events *= 4) {
    all.insert(all.end(), {{.extra_events = events}, {.overflow_delay = events}});
  }
  return all;
}

Expectation common_ground(const Step& step, const std::vector<Prediction>& predictions) {
  const Prediction& exact = predictions.front();
  if (exact.faults) return {Expectation::Kind::fault};
  if (step.op == Op::count_pmis) {
    Expectation pmis = Expectation::between(exact.value, exact.value);
    for (const Prediction& other : predictions) {
      pmis.low = std::min(pmis.low, other.value);
      pmis.high = std::max(pmis.high, other.value + other.merged_pmis);
    }
    return pmis;
  }
  const auto reg = step.op == Op::read_msr ? identify(step.msr()) : std::nullopt;
  if (step.op == Op::rdpmc || (reg && reg->counter())) return {Expectation::Kind::count};
  if (!reg) return {};
  std::uint64_t certain = low_bits(64);
  for (const Prediction& other : predictions) certain &= ~(other.value ^ exact.value);
  return Expectation::bits(certain, exact.value & certain);
}

}  // namespace

std::vector<Prediction> predict(const Capabilities& pmu, std::span<const Script> scripts,
                                const Perturbation& perturbation) {
  Simulation simulation(pmu, perturbation);
  std::vector<Prediction> last;
  for (const Script& script : scripts) last = simulation.run(script);
  return last;
}

void expect_as_the_model(Script& script, const Capabilities& pmu, std::uint64_t skid) {
  std::vector<std::vector<Prediction>> by_line(script.lines.size());
  for (const Perturbation& perturbation : perturbations(skid)) {
    auto line = by_line.begin();
    for (const Prediction& one : predict(pmu, {&script, 1}, perturbation)) (line++)->push_back(one);
  }
  for (std::size_t index = 0; index < by_line.size(); ++index) {
    script.lines[index].expected = common_ground(script.lines[index].step, by_line[index]);
  }
}

}  // namespace vpmu
