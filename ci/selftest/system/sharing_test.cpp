// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check the bug reports and the merged reports that users pass on to others.
#include "ci/selftest/system/driver.hpp"
#include "reports/formats/formats.hpp"
#include "reports/testing/made_up_runs.hpp"

namespace vpmu {
namespace {

class Sharing : public testing::Test {
 protected:
  [[nodiscard]] Outcome bug_report(const Words& options = {"--pack-only"}) const {
    return invoke(vpmucheck(Words{"bug-report", "--out", out} + options));
  }

  // Returns the text of one file in the archive, or of all its files if no name is given.
  [[nodiscard]] std::string packed(const std::string& name = "") const {
    return output_of({{"tar", "xzOf", archive, "vpmucheck-bug-report/" + name}});
  }

  void store(const std::string& message, const std::string& subrun = "") const {
    Results run = made_up_run({made_up_test("Counting.Branches", Status::fail, message)});
    run.tests[0].evidence = {{"console.txt", message}};
    run.subrun = subrun;
    run.is_later_subrun = !subrun.empty();
    write_file(out / subrun / results_file_name, results_to_json(run));
  }

  const fs::path out = make_scratch_folder("out");
  const fs::path archive = out / "bug-report.tar.gz";
};

TEST_F(Sharing, ADeadGuestsEvidenceNamesNoUser) {
  const fs::path home = fs::path("/var/tmp") / name_of_this_run() / "kimberly";
  write_file(home / "own/dies.txt", "die triple-fault\n");
  const Finished run(
      Words{"env", "USER=kimberly", "LOGNAME=kimberly", "LD_LIBRARY_PATH=/opt/secret-project"} +
          suites_on("model-amd") + Words{"--tests", home / "own", "--filter", "Own"},
      out);
  fs::remove_all(home.parent_path());
  ASSERT_THAT(run, Exited(1));
  const auto is_anonymous = AllOf(Not(HasSubstr("kimberly")), Not(HasSubstr("secret-project")),
                                  Not(HasSubstr("hostname: ")));
  EXPECT_THAT(run.test("Own.dies").evidence.at("qemu.log"), AllOf(is_anonymous, HasSubstr("-cpu")));
  EXPECT_THAT(run.test("Own.dies").command, HasSubstr(home)) << "the user can still repeat it";

  ASSERT_THAT(bug_report(), Exited(0));
  EXPECT_THAT(packed(), AllOf(is_anonymous, Not(HasSubstr(built("")))));
  EXPECT_THAT(packed("summary.txt"),
              AllOf(HasSubstr("run --tests ./tests "), HasSubstr("--filter Own.dies")));
  EXPECT_THAT(read_file(out / "report.html"), is_anonymous);
  EXPECT_THAT(output_of({vpmucheck({"report", out, "--show-hosts"})}), HasSubstr(home));
}

TEST_F(Sharing, AFailedConnectionNamesNoUserOrHost) {
  store("it failed");
  const fs::path ssh = stand_in(
      "ssh", "head -c1 >/dev/null; echo 'kimberly@hush7: Permission denied' >&2; exit 255");
  // libvirt runs this stand-in in place of ssh, so nothing is sent anywhere.
  const std::string uri = "qemu+ssh://kimberly@hush7/system?command=" + (ssh / "ssh").string();
  ASSERT_THAT(bug_report({"--pack-only", "--connect", uri}), Exited(0));
  EXPECT_THAT(packed("doctor.txt"),
              testing::AnyOf(HasSubstr("qemu+ssh://HOST/system: Permission denied"),
                             HasSubstr("This VM's own counters")));
  EXPECT_THAT(packed(), AllOf(Not(HasSubstr("kimberly")), Not(HasSubstr("hush7"))));
}

TEST_F(Sharing, ABugReportHasEverySubrun) {
  store("in the first subrun");
  store("in the second subrun", "lab-intel");
  store("in the third subrun", "rome");
  write_file(out / "other/results.json", read_file(out / results_file_name));
  EXPECT_THAT(bug_report().output, HasSubstr("left out " + (out / "other").string()));
  for (const char* name : {"summary.txt", "lab-intel/results.json",
                           "lab-intel/evidence/Counting.Branches/console.txt"}) {
    EXPECT_THAT(packed(name), HasSubstr("in the second subrun")) << name;
  }
  EXPECT_THAT(packed("report.html"), HasSubstr("in the third subrun"));
}

TEST_F(Sharing, ABugReportReplacesOnlyAnEarlierOne) {
  store("the first time");
  ASSERT_THAT(bug_report(), Exited(0));
  store("the second time");
  ASSERT_THAT(bug_report(), Exited(0));
  EXPECT_THAT(packed("summary.txt"), HasSubstr("the second time"));

  const fs::path notes = file_holding("my notes", "vpmucheck-bug-report/notes.txt");
  output_of({{"tar", "czf", archive, "-C", notes.parent_path() / "..", "vpmucheck-bug-report"}});
  write_file(out / "bug-report-2.tar.gz", "no archive");
  EXPECT_THAT(bug_report().output, HasSubstr("Attach " + (out / "bug-report-3.tar.gz").string()));
  EXPECT_EQ(packed(), "my notes");
  EXPECT_EQ(read_file(out / "bug-report-2.tar.gz"), "no archive");
}

TEST_F(Sharing, ARefusedRunPacksNoEarlierResults) {
  store("an earlier failure");
  {
    const UniqueFd another_run = claim_folder(out);
    EXPECT_THAT(bug_report({}), Exited(2));
    EXPECT_FALSE(fs::exists(archive));
  }
  EXPECT_THAT(bug_report({"--resume"}), Exited(2));
  EXPECT_FALSE(fs::exists(archive));
  EXPECT_THAT(bug_report({"--filter", "NoSuchTest"}), Exited(2));
  EXPECT_THAT(fs::exists(archive) ? packed() : "", Not(HasSubstr("an earlier failure")));
}

TEST_F(Sharing, ARunWhoseTargetCannotStartIsPackedWithTheCause) {
  store("an earlier failure");
  const std::string uri = "qemu+unix:///system?socket=" + (out / "no-socket").string();
  EXPECT_THAT(bug_report({"--filter", "Counting.Branches", "--connect", uri}), Exited(2));
  EXPECT_THAT(packed("summary.txt"),
              AllOf(HasSubstr("cannot connect"), Not(HasSubstr("an earlier failure"))));
}

TEST_F(Sharing, AReportIsWrittenWholeOrNotAtAll) {
  store("it failed");
  const fs::path damaged = file_holding("{");
  const fs::path folder = make_scratch_folder("reports");
  const fs::path report = folder / "new/report";
  for (const std::string& format : report_formats()) {
    const Words good = vpmucheck({"report", "--format", format, out});
    fs::remove_all(report.parent_path());
    EXPECT_THAT(invoke(good + Words{damaged, "--out", report}), Exited(2));
    EXPECT_TRUE(fs::is_empty(folder)) << format;

    ASSERT_THAT(invoke(good + Words{"--out", report}), Exited(0));
    EXPECT_THAT(invoke(good + Words{damaged, "--out", report}), Exited(2));
    EXPECT_EQ(read_file(report), output_of({good})) << format;
    EXPECT_EQ(std::ranges::distance(fs::recursive_directory_iterator(folder)), 2) << format;
    EXPECT_THAT(invoke(good + Words{damaged}).output,
                testing::StartsWith("vpmucheck: cannot read"));
    EXPECT_THAT(invoke(good + Words{"--out", "/dev/full"}), Exited(2));
  }
}

}  // namespace
}  // namespace vpmu
