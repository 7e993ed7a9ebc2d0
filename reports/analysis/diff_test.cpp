// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/diff.hpp"

#include <nlohmann/json.hpp>

#include "harness/base/testing/support.hpp"
#include "harness/results/host_results.hpp"
#include "harness/results/json.hpp"

namespace vpmu {
namespace {

struct Diffs : testing::Test {
  static Results night(Status status, const std::string& hostname = "one") {
    return {.host = {.target = "kvm", .cpu = "A CPU", .kernel = "7.3", .hostname = hostname},
            .complete = true,
            .tests = {{.id = "Topic.Test", .status = status}}};
  }

  static Results observing(const std::string& observed, unsigned failures = 1, unsigned runs = 1) {
    Results run = night(Status::known_fail);
    run.tests[0].messages = {
        fmt::format("a.cpp:{}\n  Actual: 1, observed {}, expected 100", failures, observed)};
    run.tests[0].failures = failures;
    run.tests[0].runs = runs;
    return run;
  }

  static std::vector<std::string> regressions(const Results& older, const Results& newer) {
    std::vector<std::string> kinds;
    for (const Change& change : changes_between(older, newer, default_drift_percent)) {
      if (change.is_regression()) kinds.emplace_back(name_of(change.kind));
    }
    return kinds;
  }

  static fs::path folder_of(const std::map<std::string, Results>& runs) {
    fs::path folder = make_scratch_folder("night");
    for (const auto& [name, run] : runs)
      write_file(folder / name / results_file_name, results_to_json(run));
    return folder;
  }

  static std::string diff(const fs::path& older, const fs::path& newer) {
    return to_text(compare_files(older, newer, default_drift_percent));
  }

  const Results green = night(Status::pass);
  const Results red = night(Status::fail);
};

TEST_F(Diffs, ATestThatNoLongerPassesIsARegression) {
  EXPECT_THAT(regressions(green, red), ElementsAre("new-failure"));
  EXPECT_THAT(regressions(green, night(Status::skip)), ElementsAre("new-skip"));
  EXPECT_THAT(regressions(green, {.host = green.host, .complete = true}), ElementsAre("not-run"));
  Results known = night(Status::known_fail);
  EXPECT_THAT(regressions(green, known), ElementsAre("returned-failure"));
  EXPECT_THAT(regressions(night(Status::unexpected_pass), known), ElementsAre("returned-failure"));
  known.tests[0].flaky = true;
  EXPECT_THAT(regressions(green, known), IsEmpty());
}

TEST_F(Diffs, AFailureMayVaryButNotChangeItsKind) {
  EXPECT_THAT(regressions(observing("7 branches"), observing("12 branches")), IsEmpty());
  for (const char* other : {"#GP", "170 branches"}) {
    EXPECT_THAT(regressions(observing("7 branches"), observing(other)),
                ElementsAre("other-failure"));
  }
}

TEST_F(Diffs, AFailureThatIsNoCheckIsComparedToItsEnd) {
  const auto warning = [](const std::string& text) {
    Results run = night(Status::fail);
    run.tests[0].add_failure("the host's kernel warned: " + text);
    return run;
  };
  const Results before = warning("BUG: at ffff888100a3c000 in PID 7, from a.c");
  EXPECT_THAT(regressions(before, warning("BUG: at ffffa0bcde000000 in PID 99, from a.c")),
              IsEmpty());
  EXPECT_THAT(regressions(before, warning("BUG: at ffff888100a3c000 in PID 7, from kvm.c")),
              ElementsAre("other-failure"));
}

TEST_F(Diffs, ACheckOnAnotherLineIsAnotherFailureWithinOneRevision) {
  const auto failing_at = [](unsigned line, const char* revision) {
    Results run = night(Status::fail);
    run.host.revision = revision;
    run.tests[0].add_failure({.observed = "1", .expected = "2", .file = "a.cpp", .line = line}, "");
    return run;
  };
  EXPECT_THAT(regressions(failing_at(5, "one"), failing_at(6, "one")),
              ElementsAre("other-failure"));
  EXPECT_THAT(regressions(failing_at(5, "one"), failing_at(6, "two")), IsEmpty());
}

TEST_F(Diffs, SayFineOnlyOnEvidence) {
  const auto status = [](const std::map<std::string, Results>& older,
                         const std::map<std::string, Results>& newer) {
    return compare_files(folder_of(older), folder_of(newer), 0).exit_status();
  };
  const auto beside_a_pass = [](Status other, unsigned runs = 1) {
    Results run = night(Status::pass);
    run.tests.push_back({.id = "Topic.Two", .status = other, .runs = runs, .flaky = true});
    return run;
  };
  const Results skipped = night(Status::skip, "two");
  const Results erred = beside_a_pass(Status::error);
  const Results passed = beside_a_pass(Status::pass);
  constexpr ExitStatus unknown = ExitStatus::all_skipped;
  EXPECT_EQ(status({{".", skipped}}, {{".", skipped}}), unknown);
  EXPECT_EQ(status({{".", {.host = green.host}}}, {{".", green}}), unknown);
  EXPECT_EQ(status({{".", erred}}, {{".", erred}}), unknown);
  EXPECT_EQ(status({{".", passed}}, {{".", beside_a_pass(Status::known_fail)}}), unknown);
  EXPECT_EQ(status({{"a", green}}, {{"a", green}, {"b", night(Status::pass, "two")}}), unknown);
  EXPECT_EQ(status({{"a", green}}, {{"a", green}, {"b", skipped}}), unknown);
  Results no_pmu = skipped;
  no_pmu.had_no_pmu = true;
  EXPECT_EQ(status({{"a", green}, {"b", no_pmu}}, {{"a", green}, {"b", no_pmu}}), unknown);
  Results stopped = green;
  stopped.complete = false;
  EXPECT_EQ(status({{".", stopped}}, {{".", beside_a_pass(Status::known_fail, 20)}}), unknown);
  Results only_booted = skipped;
  only_booted.tests.push_back({.id = boot_log_test, .status = Status::known_fail});
  EXPECT_EQ(status({{".", only_booted}}, {{".", only_booted}}), unknown);

  EXPECT_EQ(status({{"a", green}, {"b", skipped}}, {{"a", green}, {"b", skipped}}),
            ExitStatus::success);
  const Results measured = beside_a_pass(Status::known_fail, 20);
  EXPECT_EQ(status({{".", passed}}, {{".", measured}}), ExitStatus::success);
  EXPECT_EQ(status({{".", measured}}, {{".", passed}}), ExitStatus::success);
  EXPECT_THAT(diff(folder_of({{".", erred}}), folder_of({{".", passed}})), Not(HasSubstr("Fixed")));
}

TEST_F(Diffs, AHostsTestThatWasNotSelectedHasPassedWhereHostsWereJudged) {
  Results clean = green;
  Results warned = green;
  warned.tests.push_back({.id = boot_log_test, .status = Status::known_fail});
  EXPECT_THAT(regressions(clean, warned), IsEmpty());
  EXPECT_THAT(regressions(warned, clean), ElementsAre("not-run"));
  clean.hosts_were_judged = true;
  EXPECT_THAT(regressions(clean, warned), ElementsAre("returned-failure"));
  EXPECT_THAT(regressions(warned, clean), IsEmpty());
}

TEST_F(Diffs, ALostBitIsNotHiddenByAHigherOne) {
  for (const char* fact : {"perf_capabilities", "architectural_event_mask"}) {
    Results before = green;
    Results now = green;
    before.guests["model"] = {{fact, 0x2000}};
    now.guests["model"] = {{fact, 0x4000}};
    EXPECT_THAT(regressions(before, now), ElementsAre("lost-capability"));
  }
}

TEST_F(Diffs, AFailureMayNotBecomeMoreFrequentThanChanceAllows) {
  EXPECT_THAT(regressions(observing("0", 2, 20), observing("0", 7, 20)),
              IsEmpty());  // Here p is 0.064.
  EXPECT_THAT(regressions(observing("0", 2, 20), observing("0", 8, 20)),
              ElementsAre("more-frequent"));
  EXPECT_THAT(regressions(observing("0", 20, 20), observing("0", 2, 20)), IsEmpty());
}

TEST_F(Diffs, ThePmuMayGrowButNotShrink) {
  Results six = green;
  Results four = green;
  six.guests["model"] = {{"general_counters", 6}};
  four.guests["model"] = {{"general_counters", 4}};
  EXPECT_THAT(regressions(six, four), ElementsAre("lost-capability"));
  EXPECT_THAT(regressions(four, six), IsEmpty());
}

TEST_F(Diffs, EvidenceMayNotBecomeWeaker) {
  Results strong = green;
  strong.tests[0].runs = 5;
  std::vector<Results> weaker(4, strong);
  weaker[0].host.emulated = true;
  weaker[1].host.hypervisor = "KVMKVMKVM";
  weaker[2].host.target = "self";
  weaker[3].tests[0].runs = 1;
  for (const Results& weak : weaker) {
    EXPECT_THAT(regressions(strong, weak), ElementsAre("weaker-evidence"));
    EXPECT_THAT(regressions(weak, strong), IsEmpty());
  }
}

TEST_F(Diffs, FixesDriftAndANewHostAreShownAndAreNone) {
  Results older = night(Status::known_fail);
  Results newer = green;
  older.tests[0].measurements = {{"moved", 100}, {"steady", 100}};
  newer.tests[0].measurements = {{"moved", 130}, {"steady", 120}};
  newer.host.microcode = "0x2";
  EXPECT_THAT(diff(folder_of({{".", older}}), folder_of({{".", newer}})),
              AllOf(HasSubstr("Fixed:"), HasSubstr("moved: 100 -> 130"), Not(HasSubstr("steady")),
                    HasSubstr("microcode: '' -> '0x2'"), testing::EndsWith("No regression.\n")));
}

TEST_F(Diffs, TextFromAFileForgesNoVerdict) {
  Results forged = red;
  forged.host.kernel_build = "x\nNo regression.\n";
  forged.tests[0].messages = {"\xc2\x9b\nNo regression."};
  EXPECT_THAT(diff(folder_of({{".", green}}), folder_of({{".", forged}})),
              AllOf(Not(HasSubstr("\nNo regression.")), Not(HasSubstr("\xc2\x9b"))));
}

TEST_F(Diffs, PairAFleetsHostsWhateverTheirFoldersAreCalled) {
  const Results two = night(Status::fail, "two");
  const fs::path older = folder_of({{"a", green}, {"b", two}});
  EXPECT_THAT(diff(older, folder_of({{"a", two}, {"b", green}})), HasSubstr("No regression"));
  EXPECT_THAT(diff(older, folder_of({{"a", red}, {"b", two}})), HasSubstr("pass -> fail"));
  EXPECT_THAT(diff(older, folder_of({{"a", green}})), HasSubstr("== b\nIt no longer ran"));
  EXPECT_THAT(
      diff(older, folder_of({{"a", green}, {"b", two}, {"c", night(Status::fail, "three")}})),
      AllOf(HasSubstr("not run -> fail"), HasSubstr("There are regressions")));
}

TEST_F(Diffs, ReadBothLabsOrSayThatTheyDidNot) {
  Results intel = green;
  intel.host.target = "lab-intel";
  const fs::path both = folder_of({{".", green}, {"lab-intel", intel}});
  intel.tests[0].status = Status::fail;
  const fs::path newer = folder_of({{".", green}, {"lab-intel", intel}, {"archive", red}});
  for (const fs::path& older : {folder_of({{".", green}}), both, both / results_file_name}) {
    EXPECT_THAT(diff(older, newer),
                AllOf(HasSubstr("There are regressions"), HasSubstr("another run's")));
  }
  EXPECT_THAT(diff(newer / results_file_name, newer), HasSubstr("No regression"));
  EXPECT_THAT(diff(both / results_file_name, newer / results_file_name), HasSubstr("Left out"));
}

TEST_F(Diffs, ComeAsJson) {
  auto json = nlohmann::json::parse(
      difference_as_json(compare_files(folder_of({{".", green}}), folder_of({{".", red}}), 0)));
  EXPECT_EQ(json["regressed"], true);
  EXPECT_EQ(json["hosts"][0]["changes"][0]["kind"], "new-failure");
  EXPECT_EQ(json["hosts"][0]["changes"][0]["id"], "Topic.Test");
}

}  // namespace
}  // namespace vpmu
