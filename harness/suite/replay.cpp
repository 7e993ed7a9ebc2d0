// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/replay.hpp"

#include <algorithm>

#include "harness/reproducer/text.hpp"
#include "harness/suite/fixture.hpp"

namespace vpmu {
namespace {

Failure numbers_of(const Mismatch& mismatch) {
  const Reading& reading = mismatch.reading;
  const Expectation& expected = mismatch.expected;
  if (expected.kind == Expectation::Kind::count && !reading.fault()) {
    const ExpectedCount& count = reading.expected.value();
    return {
        .observed = fmt::format("{} {}", count.events_in(reading.value()), name_of(count.event)),
        .expected = std::to_string(count.events.nominal),
        .allowed = fmt::format("{} to {}", count.events.low(), count.events.high())};
  }
  // Only the bits that were compared say whether the value was too low or too high.
  const bool is_masked = expected.mask != Expectation().mask && !reading.fault();
  return {.observed =
              is_masked ? fmt::format("{:#x}", reading.value() & expected.mask) : reading.outcome(),
          .expected = to_text(expected, reading.step)};
}

class Replay final : public PmuTest {
 public:
  Replay(std::string text, bool new_vcpu) : text_(std::move(text)), new_vcpu_(new_vcpu) {}

 private:
  void check_prerequisites() override {
    if (new_vcpu_) fresh_guest();
    reproducer_ = parse_reproducer(text_, info().id(), pmu());
    if (reproducer_.vendor) require_vendor(*reproducer_.vendor);
    for (const Feature feature : reproducer_.needs)
      require(has_feature(pmu(), feature), std::string("needs ") + word_for(feature));
    const auto needs_emulation = [](const Line& line) {
      return line.step.forces_emulation() && line.expected.kind != Expectation::Kind::anything;
    };
    if (std::ranges::any_of(reproducer_.lines(), needs_emulation)) require_forced_emulation();
  }

  void body() override {
    if (!reproducer_.new_vcpu) guest().run(program().clear_pmu_and_events());
    try {
      for (Script& script : reproducer_.scripts) judge(script);
    } catch (...) {
      keep_remarks();  // what was seen before the guest died
      throw;
    }
    keep_remarks();
    conclude(failures_);
  }

  void judge(Script& script) {
    const Observations seen = guest().run(script.program());
    for (const Mismatch& mismatch : script.judge(seen)) {
      const Reading& reading = mismatch.reading;
      add_failure(
          {reading.step, mismatch.expected, mismatch.expected.remark_on(reading), mismatch.number},
          "", numbers_of(mismatch));
    }
    if (!seen.pmis().empty()) return;
    for (Line& line : script.handler) {
      if (line.expected == Expectation{} || line.expected.kind == Expectation::Kind::anything)
        continue;
      line.remark = "never ran, as no PMI came";
      add_failure(line, "on-pmi ",
                  {.observed = "no PMI", .expected = to_text(line.expected, line.step)});
    }
  }

  void add_failure(const Line& line, const std::string& prefix, Failure failure) {
    const std::vector<Line> lines = reproducer_.lines();
    failure.step = to_text(line.step);
    failure.message = prefix + to_text(line) + ": " + line.remark;
    failure.line = line.number;
    // Unlike its line, a step's number stays the same when a comment is added to the file.
    failure.step_number = static_cast<unsigned>(std::ranges::count_if(
        lines, [&](const Line& other) { return other.number <= line.number; }));
    failures_.push_back(std::move(failure));
  }

  void keep_remarks() {
    std::string remarks;
    for (const Line& line : reproducer_.lines()) remarks += line.remark + '\n';
    keep_evidence(remarks_file_name, remarks);
  }

  std::string text_;
  bool new_vcpu_;
  Reproducer reproducer_;
  std::vector<Failure> failures_;
};

}  // namespace

TestInfo test_that_replays(const std::string& text, const std::string& name) {
  const std::vector<Reproducer> forms = parse_for_each_vendor(text, name);
  const bool new_vcpu = forms.front().new_vcpu;
  return {"Replay",
          "Reproducer",
          "the reproducer's author",
          "each step sees what it expects",
          Area::msr,
          HostSetup::standard,
          {.direct = std::ranges::any_of(forms, &Reproducer::needs_direct_vmm),
           .shape = forms.front().shape},
          [text, new_vcpu] { return std::make_unique<Replay>(text, new_vcpu); }};
}

}  // namespace vpmu
