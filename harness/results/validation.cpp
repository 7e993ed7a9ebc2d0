// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <stdexcept>

namespace vpmu {
namespace {

const char* nonsense_in(const TestResult& test, const Results& results) {
  // A negative number in the file has wrapped around.
  if (test.runs == 0 || test.runs > std::numeric_limits<int>::max()) return "ran less than once";
  if (test.failures > test.runs) return "has more failures than runs";
  if (test.failures > 0 && (has_passed(test.status) || test.status == Status::skip)) {
    return "has failures, and a status that says it has none";
  }
  if (test.seconds < 0) return "took a negative time";
  if (!test.host.empty() && std::ranges::count(results.hosts, test.host, &HostInfo::name) == 0) {
    return "ran on a host that has no record";
  }
  return nullptr;
}

}  // namespace

void validate(const Results& results) {
  if (results.complete && results.tests.empty()) {
    throw std::invalid_argument("it is marked complete, and has no test");
  }
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const TestResult& test : results.tests) {
    if (test.id.empty()) throw std::invalid_argument("a test has no id");
    const std::size_t earlier = seen.size();
    seen.emplace_hint(seen.end(), test.id, test.cpu_model);  // A run writes its tests in order.
    const char* nonsense = seen.size() > earlier ? nonsense_in(test, results) : "has two results";
    if (nonsense != nullptr) throw std::invalid_argument(fmt::format("{} {}", test.id, nonsense));
  }
}

}  // namespace vpmu
