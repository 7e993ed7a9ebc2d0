// SPDX-License-Identifier: GPL-2.0-or-later
// A reproducer: programs for one vCPU, with what each step should see.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "harness/arch/x86/pmu/shape.hpp"
#include "harness/arch/x86/reproducer/expectation.hpp"

namespace vpmu {

struct Line {
  Step step;
  Expectation expected{};
  std::string remark{};  // what it saw when it last ran
  unsigned number = 0;   // The line of the text that it was parsed from, or 0 if it was not parsed.

  // Two lines are equal wherever they stand in their texts.
  bool operator==(const Line& other) const {
    return step == other.step && expected == other.expected && remark == other.remark;
  }
};

// A line whose expectation was not met.
struct Mismatch {
  Expectation expected;
  Reading reading;
  unsigned number = 0;  // This is the Line::number of the line.
};

// One program.
struct Script {
  std::vector<Line> lines{};
  std::vector<Line> handler{};  // judged at the first PMI

  static Script of(const Program& program);

  // Each of its steps yields a Reading.
  [[nodiscard]] Program program() const;

  // Notes what each line saw when program() ran.
  std::vector<Mismatch> judge(const Observations& seen);

  bool operator==(const Script&) const = default;
};

// What not every PMU has.
enum class Feature { global_control, fixed_counters, pebs, lbr };
inline constexpr std::array feature_words{"global-control", "fixed-counters", "pebs", "lbr"};

inline const char* word_for(Feature feature) {
  return feature_words.at(static_cast<std::size_t>(feature));
}
bool has_feature(const Capabilities& pmu, Feature feature);

struct Reproducer {
  std::optional<Vendor> vendor{};
  bool new_vcpu = false;  // otherwise it starts as Program::clear_pmu_and_events() leaves the PMU
  std::vector<Script> scripts{};
  PmuShape shape{};
  std::set<Feature> needs{};

  [[nodiscard]] bool needs_direct_vmm() const;

  // Of all scripts in turn, the handler's before the program's.
  [[nodiscard]] std::vector<Line> lines() const;

  bool operator==(const Reproducer&) const = default;
};

// One test, as each vendor runs it.
struct TestPrograms {
  std::string name;
  std::string summary;
  std::vector<Reproducer> forms;  // each with its vendor
};

}  // namespace vpmu
