// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/formats/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/json.hpp"
#include "harness/base/text.hpp"

namespace vpmu {
namespace {

std::string targets_that_ran(const TestInfo& test, const std::vector<Results>& runs) {
  std::set<std::string> targets;
  for (const Results& run : runs) {
    const bool ran = std::ranges::any_of(run.tests, [&](const TestResult& result) {
      return result.id == test.id() && result.status != Status::skip &&
             result.status != Status::error;
    });
    if (ran) targets.insert(run.host.target);
  }
  return targets.empty() ? "**never**" : fmt::format("{}", fmt::join(targets, ", "));
}

std::string note_on_hardware(const std::vector<Results>& runs) {
  const bool all_emulated =
      std::ranges::all_of(runs, [](const Results& run) { return run.host.emulated; });
  return all_emulated ? "All of those targets are emulated: no test here has run on silicon."
                      : "The lab and model targets are emulated.";
}

}  // namespace

std::string catalogue_as_text(const std::vector<TestInfo>& tests) {
  std::string text;
  for (const TestInfo& test : tests) {
    text += fmt::format("{:<56} {:<10} {} ({})\n", test.id(), name_of(test.area), test.summary,
                        test.source);
  }
  return without_controls(text);
}

std::string catalogue_as_json(const std::vector<TestInfo>& tests) {
  nlohmann::json all{{"format", 1}};
  for (const TestInfo& test : tests) {
    all["tests"].push_back({{"id", test.id()},
                            {"area", name_of(test.area)},
                            {"topic", test.topic},
                            {"summary", test.summary},
                            {"authority", test.authority},
                            {"source", test.source}});
  }
  return json_for_output(all);
}

std::string catalogue_as_markdown(const std::vector<TestInfo>& tests,
                                  const std::vector<Results>& runs) {
  std::string text = fmt::format(
      "# Catalogue of tests\n\n"
      "`ci/publish` generates this list of {} tests. A test's id is `Topic.Name`.\n"
      "\"Ran on\" names the targets where it reached a verdict and was not skipped.\n{}\n",
      tests.size(), note_on_hardware(runs));
  const TestInfo* previous = nullptr;
  for (const TestInfo& test : tests) {
    if (previous == nullptr || previous->area != test.area) {
      text += fmt::format("\n## Area `{}`\n", name_of(test.area));
    }
    if (previous == nullptr || previous->topic != test.topic) {
      text += fmt::format(
          "\n### {}\n\n| Name | Checks that | Authority | Ran on |\n|---|---|---|---|\n",
          test.topic);
    }
    text += fmt::format("| {} | {} | {} | {} |\n", test.name, test.summary, test.authority,
                        targets_that_ran(test, runs));
    previous = &test;
  }
  return text;
}

}  // namespace vpmu
