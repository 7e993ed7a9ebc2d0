// SPDX-License-Identifier: GPL-2.0-or-later
// One test on one kernel. The test's own outcome counts, whatever the known issues say.
#pragma once

#include "harness/runner/plan/request.hpp"

namespace vpmu::bisect {

enum class Verdict { pass, fail, skip };
inline constexpr std::array verdict_names{"pass", "fail", "skip"};

struct Trial {
  Verdict verdict = Verdict::skip;
  unsigned runs = 0;
  unsigned failures = 0;
  std::string detail{};  // the failure, or why there is no verdict
  bool died = false;     // the guest or its host

  bool operator==(const Trial&) const = default;
};

// Such as "fail 3/10", or "skip: it does not build".
std::string to_text(const Trial& trial);

// The test whose verdict changed, and how to run it.
struct BisectRequest {
  RunRequest request{};
  std::string test{};     // an id, or a reproducer's file
  std::string symptom{};  // a failure that does not show this text is unrelated
};

// The lab that `auto` means: AMD's, unless the reproducer or a module is Intel's.
Target lab_for(const BisectRequest& bisection);

// Every setting that can change a trial. A stored search is resumed only if this is the same.
std::string to_text(const BisectRequest& bisection);

// A text to add to the name of a stored trial, so that no trial stands in for one with another
// build of QEMU, perf, the guest's kernel or the emulator. It is empty if the user gave none of
// those.
std::string key_of_builds(const BisectRequest& bisection);

// The same for a kernel. It is empty for an exact version of Debian's, which never changes.
std::string key_of_kernel(const std::string& kernel);

// Throws SetupError unless the bisection names one test or a sound reproducer, and its options
// suit its target.
void check(const BisectRequest& bisection);

// Whether the test needs more of its host's kernel than KVM and perf events.
bool needs_more_than_kvm(const BisectRequest& bisection);

// A skip, an error and an unrelated failure all give Verdict::skip.
Trial trial_from(const TestResult& result, const std::string& symptom);

// A target that cannot start, such as a kernel that does not boot, gives Verdict::skip too.
Trial run_trial(const BisectRequest& bisection, const std::optional<std::string>& kernel,
                unsigned runs, const std::optional<fs::path>& console = std::nullopt);

}  // namespace vpmu::bisect
