// SPDX-License-Identifier: GPL-2.0-or-later
// A trial runs one test on one kernel. The test's own outcome counts, whatever the known issues
// say.
#pragma once

#include "harness/base/tables.hpp"
#include "harness/runner/plan/option_keys.hpp"
#include "harness/runner/plan/request.hpp"

namespace vpmu::bisect {

enum class Verdict { pass, fail, skip };
inline constexpr std::array verdict_names{
    Named{Verdict::pass, "pass"}, Named{Verdict::fail, "fail"}, Named{Verdict::skip, "skip"}};

struct Trial {
  Verdict verdict = Verdict::skip;
  unsigned runs = 0;
  unsigned failures = 0;
  std::string detail{};  // This is the failure, or why there is no verdict.
  bool died = false;     // The guest or its host died.

  bool operator==(const Trial&) const = default;
};

// Returns a text such as "fail 3/10" or "skip: it does not build".
std::string to_text(const Trial& trial);

// This request names the test whose verdict changed, and says how to run it.
struct BisectRequest {
  RunRequest request{};
  std::string test{};     // The test is an id or a reproducer's file.
  std::string symptom{};  // A failure that does not show this text is unrelated.
};

// Returns the lab that `auto` means, which is the first that suits the reproducer and the modules.
Target lab_for(const BisectRequest& bisection);

// A question identifies a search. A stored search is resumed only if its question is the same.
struct Question {
  std::string key;
  std::string key_of_release_0_2{};  // That release stored this key for the same search.
};

// The question covers the test, every option that can change a trial, and the text `more`.
Question question_about(const BisectRequest& bisection, const std::string& more);

// Throws SetupError unless the bisection names one test or a sound reproducer, and its options
// suit its target.
void check(const BisectRequest& bisection);

// Returns whether the test needs more of its host's kernel than KVM and perf events.
bool needs_more_than_kvm(const BisectRequest& bisection);

// A skip, an error and an unrelated failure all give Verdict::skip.
Trial trial_from(const TestResult& result, const std::string& symptom);

// A target that cannot start, such as a kernel that does not boot, gives Verdict::skip too.
Trial run_trial(const BisectRequest& bisection, const std::optional<std::string>& kernel,
                unsigned runs, const std::optional<fs::path>& console = std::nullopt);

}  // namespace vpmu::bisect
