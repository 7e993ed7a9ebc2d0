// A reproducer: programs for one vCPU, with what each step should see.
#pragma once

#include <vector>

#include "harness/pmu/shape.hpp"
#include "harness/reproducer/expectation.hpp"

namespace vpmu {

struct Line {
  Step step;
  Expectation expected{};
  std::string remark{};  // what it saw when it last ran

  bool operator==(const Line&) const = default;
};

// A line whose expectation was not met.
struct Mismatch {
  Expectation expected;
  Reading reading;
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

struct Reproducer {
  std::optional<Vendor> vendor{};
  bool new_vcpu = false;  // otherwise it starts as Program::clear_pmu_and_events() leaves the PMU
  std::vector<Script> scripts{};
  PmuShape shape{};

  [[nodiscard]] bool needs_direct_vmm() const;

  // Of all scripts in turn, the handler's before the program's.
  [[nodiscard]] std::vector<Line> lines() const;

  bool operator==(const Reproducer&) const = default;
};

}  // namespace vpmu
