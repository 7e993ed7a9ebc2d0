// SPDX-License-Identifier: GPL-2.0-or-later
// Every test that is linked into this program, known before any of them runs.
#pragma once

#include <functional>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "harness/pmu/shape.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

class PmuTest;

// The guest that the tests of a topic share.
struct Machine {
  unsigned vcpus = 1;
  std::string_view cpu_model{};  // empty: the run's
  bool pmu = true;
  bool migratable = false;
  bool runs_linux = false;  // and so on the target `self`, this machine can stand in for it
  bool direct = false;      // on the direct VMM, whatever the run's is
  PmuShape shape{};         // needs that VMM. Empty: the run's

  bool operator==(const Machine&) const = default;
};

struct TestInfo {
  std::string topic;
  std::string name;
  std::string authority;
  std::string summary;
  Area area;
  HostSetup host;
  Machine machine;
  std::function<std::unique_ptr<PmuTest>()> make;
  std::string source{};  // its file, and its line if it is in the suites

  [[nodiscard]] std::string id() const { return topic + '.' + name; }

  // Whether the glob matches its id or its topic, in any letter case.
  [[nodiscard]] bool matches(const std::string& glob) const;
};

// For PMU_TEST, which needs a value to initialize a static with.
bool add_to_catalogue(TestInfo test, std::source_location place = std::source_location::current());

// Makes further tests from those of add_to_catalogue(), whenever they are added.
using Variant = std::function<std::optional<TestInfo>(TestInfo)>;
bool add_variant(Variant variant);

// In running order: by area, then by topic, as they first appear in the source.
std::vector<TestInfo> catalogue();

// Those in any of `areas` whose id matches any of `globs`; an empty list allows all.
// A glob that starts with "!" takes tests out, wherever it stands.
// Throws SetupError for a glob that selects nothing, since it must be a mistake.
std::vector<TestInfo> select_tests(std::vector<TestInfo> tests, const std::vector<Area>& areas,
                                   const std::vector<std::string>& globs);

}  // namespace vpmu
