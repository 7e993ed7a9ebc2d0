// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check that a mistake gets one line that names it, and exit status 2.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

void expect_refusal(const Words& words, const std::string& cause) {
  const Finished run(words);
  EXPECT_THAT(run, Exited(2));
  EXPECT_THAT(split(run.output, '\n'), ElementsAre(HasSubstr(cause)));
}

TEST(Usage, MissingOrDamagedFiles) {
  const fs::path junk = file_holding("junk", "junk");
  for (const char* option : {"--kernel", "--module", "--qemu"}) {
    expect_refusal(suites_on("lab-amd") + Words{option, "/no/such"}, "/no/such");
    expect_refusal(suites_on("lab-amd") + Words{option, junk}, junk);
  }
  expect_refusal(suites_on("lab-amd") + Words{"--qemu", "true"}, "is not a working QEMU");
  expect_refusal(suites_on("lab-amd") + Words{"--known-issues", junk}, junk.string() + ":1");
}

TEST(Usage, UnknownNames) {
  expect_refusal(suites_on("moon"), "'moon' is not one of");
  expect_refusal(suites_on("model-amd") + Words{"--cpu-model", "Z80"}, "no CPU model 'Z80'");
  expect_refusal(suites_on("model-amd") + Words{"--filter", "None*"}, "no test matches 'None*'");
  expect_refusal(suites_on("model-amd") + Words{"stray"}, "stray");
  expect_refusal(suites_on("model-amd") + Words{"--connect", "no:///such"}, "cannot connect");
}

TEST(Usage, AnOptionThatWouldDoNothing) {
  expect_refusal(suites_on("kvm") + Words{"--noise", "1"}, "--noise has no effect");
}

TEST(Usage, AnUnwritableOutputFolder) {
  const Finished run(suites_on("model-amd"), file_holding("") / "below");
  EXPECT_THAT(run, Exited(2));
  EXPECT_THAT(split(run.output, '\n'), ElementsAre(HasSubstr("cannot write to the output folder")));
}

TEST(Usage, WordsThatCannotBeSeenAreEscaped) {
  const Words model = suites_on("model-amd");
  expect_refusal(model + Words{"--require", file_holding("Counting\xc2\xa0\n")},
                 R"('Counting\xa0')");
  expect_refusal(model + Words{"--require", file_holding("\x1b[2J")}, R"('\x1b[2J')");
  expect_refusal(model + Words{"--known-issues", file_holding("format = 1\n\"\\u001b\" = 1")},
                 R"('\x1b')");
}

TEST(Usage, AnExemptionThatComesTooEarlyIsPointedOut) {
  const auto output_for = [](const char* list) {
    return Finished(suites_on("model-amd") + Words{"--dry-run", "--require", file_holding(list)})
        .output;
  };
  EXPECT_THAT(output_for("!Pebs\narea:msr"), HasSubstr(":1: '!Pebs' has no effect"));
  EXPECT_THAT(output_for("area:msr\n!Pebs"), Not(HasSubstr("no effect")));
}

TEST(Usage, AFilterCanTakeTestsOut) {
  const auto listed = [](const Words& filters) {
    return invoke(vpmucheck(Words{"list"} + filters)).output;
  };
  EXPECT_THAT(listed({"--filter", "!counting.cycles", "--filter", "Counting"}),
              AllOf(HasSubstr("Counting.Branches"), Not(HasSubstr("Counting.Cycles ")),
                    Not(HasSubstr("Rdpmc."))));
  EXPECT_THAT(listed({"--filter", "!Counting"}),
              AllOf(HasSubstr("Rdpmc."), Not(HasSubstr("\nCounting.Branches"))));
  expect_refusal(suites_on("model-amd") + Words{"--filter", "!None"}, "no test matches 'None'");
  expect_refusal(suites_on("model-amd") + Words{"--filter", "!*"}, "leave no test");
}

}  // namespace
}  // namespace vpmu
