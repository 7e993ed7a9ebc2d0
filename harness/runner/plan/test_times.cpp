// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/test_times.hpp"

#include <cmath>

#include "harness/base/cache.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/json.hpp"

namespace vpmu {
namespace {

fs::path record_for(Target target) {
  return cache_folder() / "test-times" / fmt::format("{}.json", name_of(target));
}

}  // namespace

TestTimes::TestTimes(Target target) : target_(target) {
  try {
    nlohmann::json::parse(read_file(record_for(target))).get_to(seconds_);
  } catch (const std::exception&) {
    seconds_.clear();
  }
}

Seconds TestTimes::expected(const TestInfo& test) const {
  const auto found = seconds_.find(test.id());
  if (found != seconds_.end()) return Seconds(found->second);
  switch (test.area) {
    case Area::msr: return 100ms;
    case Area::api: return 200ms;
    case Area::lifecycle: return 500ms;
    case Area::perf: return 1s;
    case Area::exits: return 5s;
    default: return 2s;
  }
}

Seconds TestTimes::expected(const std::vector<TestInfo>& tests) const {
  Seconds total{};
  for (const TestInfo& test : tests) total += expected(test);
  return total;
}

std::vector<std::vector<TestInfo>> TestTimes::split(const std::vector<TestInfo>& tests,
                                                    Seconds limit) const {
  const Seconds total = expected(tests);
  const Seconds share = total / std::max(std::ceil(total / limit), 1.0);
  std::vector<std::vector<TestInfo>> parts;
  Seconds filled{};
  for (auto next = tests.begin(); next != tests.end();) {
    const auto end = std::find_if(next, tests.end(),
                                  [&](const TestInfo& test) { return test.topic != next->topic; });
    const Seconds of_topic = expected({next, end});
    // A topic goes to the part in which its middle lies.
    if (parts.empty() || filled + of_topic / 2 > share * static_cast<double>(parts.size())) {
      parts.emplace_back();
    }
    parts.back().insert(parts.back().end(), next, end);
    filled += of_topic;
    next = end;
  }
  return parts;
}

void TestTimes::note(const TestResult& result) {
  seconds_[result.id] = result.seconds / std::max(result.runs, 1U);
}

void TestTimes::save() const {
  try {
    write_file(record_for(target_), nlohmann::json(seconds_).dump());
  } catch (const SetupError&) {
    return;
  }
}

}  // namespace vpmu
