// SPDX-License-Identifier: GPL-2.0-or-later
// The verb `diff`.
#include "harness/commands/main/verbs.hpp"
#include "harness/runner/run/policy_files.hpp"
#include "reports/analysis/diff.hpp"

namespace vpmu::cli {

Action define_diff(CLI::App& verb) {
  auto files = std::make_shared<std::array<fs::path, 2>>();
  auto drift = std::make_shared<double>(default_drift_percent);
  auto known_issues = std::make_shared<std::vector<fs::path>>();
  verb.add_option("old", files->front(), "A result file, a run's folder or a fleet's")->required();
  verb.add_option("new", files->back(), "Another")->required();
  verb.add_option("--drift", *drift, "Show measurements that moved by more (default: 25)")
      ->type_name("PERCENT")
      ->check(CLI::NonNegativeNumber.description(""));
  add_known_issues(verb, *known_issues);
  return [files, drift, known_issues, json = add_json(verb)] {
    const Difference difference =
        compare_files(files->front(), files->back(), *drift, triage_with(*known_issues));
    print(json->empty() ? to_text(difference) : difference_as_json(difference));
    return static_cast<int>(difference.exit_status());
  };
}

}  // namespace vpmu::cli
