// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/suite/replay.hpp"

#include <algorithm>

#include "harness/reproducer/text.hpp"
#include "harness/suite/fixture.hpp"

namespace vpmu {
namespace {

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
    std::string wrong;
    try {
      for (Script& script : reproducer_.scripts) wrong += what_is_wrong_in(script);
    } catch (...) {
      keep_remarks();  // what was seen before the guest died
      throw;
    }
    keep_remarks();
    conclude(wrong);
  }

  std::string what_is_wrong_in(Script& script) {
    const Observations seen = guest().run(script.program());
    std::string wrong;
    for (const auto& [expected, reading] : script.judge(seen)) {
      wrong += to_text(Line{reading.step, expected}) + ": " + expected.remark_on(reading) + '\n';
    }
    if (!seen.pmis().empty()) return wrong;
    for (Line& line : script.handler) {
      if (line.expected == Expectation{} || line.expected.kind == Expectation::Kind::anything)
        continue;
      line.remark = "never ran, as no PMI came";
      wrong += "on-pmi " + to_text(line) + ": " + line.remark + '\n';
    }
    return wrong;
  }

  void keep_remarks() {
    std::string remarks;
    for (const Line& line : reproducer_.lines()) remarks += line.remark + '\n';
    keep_evidence(remarks_file_name, remarks);
  }

  std::string text_;
  bool new_vcpu_;
  Reproducer reproducer_;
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
