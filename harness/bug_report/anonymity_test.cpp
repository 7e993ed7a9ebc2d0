// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/bug_report/anonymity.hpp"

#include "harness/results/json.hpp"
#include "harness/testing/support.hpp"

namespace vpmu::bug_report {
namespace {

TEST(Anonymity, HidesNamesButNoLongerWord) {
  const Anonymizer anonymize({"db1.corp.example", "10.1.2.3", ""}, "/home/kim");
  EXPECT_EQ(anonymize("DB1: db1.corp.example, 6.12-db1, db10, 10.1.2.3, 10 /home/kim/k /home/kimi"),
            "HOST: HOST, 6.12-HOST, db10, HOST, 10 ~/k /home/kimi");
}

TEST(Anonymity, FindsTheNamesOfAStoredRunAndLeavesItReadable) {
  Results run{.complete = true,
              .warnings = {"fail is slow"},
              .tests = {{.id = "A.B",
                         .status = Status::fail,
                         .messages = {"on far"},
                         .evidence = {{"qemu.log", "hostname: fail"}},
                         .failures = 1,
                         .command = "vpmucheck run --connect qemu+ssh://me@far.example/system"}}};
  run.host.hostname = "fail";
  const Results clean =
      load_results(file_holding(results_to_json(Anonymizer::for_run(run, std::nullopt)(run))));
  EXPECT_EQ(clean.host.hostname, "");
  EXPECT_THAT(clean.warnings, ElementsAre("HOST is slow"));
  const TestResult& test = clean.tests.at(0);
  EXPECT_EQ(test.status, Status::fail);
  EXPECT_THAT(test.messages, ElementsAre("on HOST"));
  EXPECT_EQ(test.evidence.at("qemu.log"), "hostname: HOST");
  EXPECT_THAT(test.command, Not(HasSubstr("example")));
}

}  // namespace
}  // namespace vpmu::bug_report
