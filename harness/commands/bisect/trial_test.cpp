// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/trial.hpp"

#include <set>

#include "harness/base/manifest.hpp"
#include "harness/base/testing/support.hpp"

namespace vpmu::bisect {
namespace {

TEST(StoredTrials, AreOfOneBuildOfEachProgram) {
  BisectRequest bisection;
  EXPECT_EQ(key_of_builds(bisection.request) + key_of_kernel("6.12.43"), "");
  bisection.request.lab.qemu = file_holding("one build");
  const std::string builds = key_of_builds(bisection.request);
  const std::string question = question_about(bisection, "").key;
  write_file(*bisection.request.lab.qemu, "another build");
  EXPECT_NE(key_of_builds(bisection.request), builds);
  EXPECT_EQ(question_about(bisection, "").key, question) << "the search must go on after a rebuild";
}

TEST(Questions, ChangeWithTheSymptomAndTheOptions) {
  BisectRequest bisection{.test = "A.B"};
  std::set keys{question_about(bisection, "").key, question_about(bisection, "more").key};
  bisection.symptom = "#GP";
  keys.insert(question_about(bisection, "").key);
  bisection.request.settings.dedicated_host = true;
  keys.insert(question_about(bisection, "").key);
  EXPECT_EQ(keys.size(), 4);
}

TEST(Questions, OutlastTheOptionsThatMayChangeOnResuming) {
  BisectRequest bisection{.test = "A.B"};
  const std::string key = question_about(bisection, "").key;
  bisection.request.lab.cold_boot = true;
  bisection.request.lab.emulator_source = "qemu";
  EXPECT_EQ(question_about(bisection, "").key, key);
}

TEST(Questions, KeepTheKeyThatRelease02Stored) {
  const BisectRequest bisection{
      {.target = target_named("lab-amd"), .lab = {.mediated = true}, .lab_cpus = {"genoa"}},
      "A.B",
      "#GP"};
  EXPECT_EQ(question_about(bisection, "more").key_of_release_0_2,
            "A.B " + content_key("A.B\n#GP\nlab-amd\n\n\n\n\n\ngenoa\nmediated\nmore"));
}

}  // namespace
}  // namespace vpmu::bisect
