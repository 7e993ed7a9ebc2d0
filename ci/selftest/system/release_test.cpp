// SPDX-License-Identifier: GPL-2.0-or-later
// Users' scripts depend on these paths and exit statuses. stored_formats_test.cpp covers the flags,
// the test ids and the stored files of earlier releases.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

TEST(Release, PathsThatUsersNameStillExist) {
  for (const char* script :
       {"build", "run-suites", "run-tests", "fleet", "bisect-over-ssh", "publish"})
    EXPECT_TRUE(find_program(source_file("ci") / script)) << script;
  for (const char* file :
       {"required/any-host.txt", "pipelines/ktest.conf", "pipelines/gitlab-ci.yml",
        "pipelines/github-actions.yml", "packages/build", "packages/run", "packages/kernel"}) {
    EXPECT_TRUE(fs::is_regular_file(source_file("ci") / file)) << file;
  }
}

// The topics Debugging, Cleanup and Doctor check the statuses of `bisect verdict`, of an
// interrupted run, and of `doctor`.
TEST(Release, ExitStatuses) {
  const std::string results = source_file("ci/selftest/stored-formats/0.1/results.json");
  const std::string failing = file_holding("rdmsr 0xc0010201 expect 5\n");
  const std::string stopped = file_holding(R"({"format": 1, "complete": false, "tests": []})");
  const Words model{"--target", "model-amd"};
  const Words out{"--out", make_scratch_folder("out")};
  for (const auto& [words, status] : std::vector<std::pair<Words, int>>{
           {{"--version"}, 0},
           {{"no-such-verb"}, 2},
           {{"list", "--area", "msr", "--filter", "counting", "--markdown", results}, 0},
           {{"list", "--filter", "None"}, 2},
           {Words{"run", "--filter", "Counting.Branches"} + model + out, 0},
           {Words{"run", "--filter", "Tracepoints", "--require", file_holding("Tracepoints")} +
                model + out,
            1},
           {Words{"run", "--filter", "None"} + model + out, 2},
           {Words{"run", "--filter", "Tracepoints"} + model + out, 77},
           {Words{"replay", failing} + model, 1},
           {Words{"replay", file_holding("no step")} + model, 2},
           {Words{"replay", file_holding("vendor intel\nloop 1")} + model, 77},
           {Words{"explore", "--duration", "100ms", "--seed", "2"} + model + out, 0},
           {Words{"explore", "--duration", "soon"} + model + out, 2},
           {{"bisect", "kernels", "--test", "Counting.Branches", "/no/such", "/no/other"}, 2},
           {{"report", results, "--format", "kcidb", "--origin", "me", "--build-id", "me:1"}, 0},
           {{"report", failing}, 2},
           {{"diff", results, results, "--drift", "10"}, 0},
           {{"diff", results, stopped}, 1},
           {{"diff", results, failing}, 2},
           {{"doctor", "stray"}, 2},
           {{"exits", "--buffer-kib", "1"}, 2},
           {{"lab", "qemu", "--vendor", "intel", "--", "--version"}, 0},
           {{"lab", "qemu", "--", "--no-such-option"}, 1}}) {
    EXPECT_THAT(invoke(vpmucheck(words)), Exited(status)) << testing::PrintToString(words);
  }
}

}  // namespace
}  // namespace vpmu
