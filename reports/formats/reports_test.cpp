// SPDX-License-Identifier: GPL-2.0-or-later
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "harness/base/testing/support.hpp"
#include "harness/results/json.hpp"
#include "reports/analysis/changes.hpp"
#include "reports/analysis/matrix.hpp"
#include "reports/analysis/merge.hpp"
#include "reports/analysis/result_files.hpp"

namespace vpmu {
namespace {

constexpr const char* nasty = "</script><b>|#\nnot ok 9\x1b\xef\xbf\xbf";

Results run_with(std::initializer_list<Status> statuses, bool emulated = false) {
  Results run{
      .host = {.emulated = emulated, .target = "kvm", .cpu = "A 2.0 GHz CPU", .hostname = "secret"},
      .complete = true};
  run.hosts = {run.host};
  for (const Status status : statuses) {
    run.tests.push_back({.id = fmt::format("Topic.T{}", run.tests.size()), .status = status});
    if (status != Status::pass) run.tests.back().messages = {nasty};
    if (status == Status::known_fail) run.tests.back().known_issue = "a reason";
  }
  return run;
}

Results mixed_run() {
  return run_with({Status::pass, Status::fail, Status::known_fail, Status::skip, Status::error});
}

std::string report(const std::vector<Results>& runs, std::string_view format,
                   const ReportOptions& options = {}) {
  std::vector<fs::path> files;
  std::ranges::transform(runs, std::back_inserter(files),
                         [](const Results& run) { return file_holding(results_to_json(run)); });
  return report_on(files, format, options);
}

TEST(Reports, NameHostsOnlyIfAskedAndAlwaysMarkEmulation) {
  for (const std::string& format : report_formats()) {
    EXPECT_THAT(report({mixed_run()}, format), Not(HasSubstr("secret")));
    EXPECT_THAT(report({mixed_run()}, format, {.show_hosts = true}), HasSubstr("secret"));
    EXPECT_THAT(report({run_with({Status::pass}, true)}, format), HasSubstr("(emulated)"));
  }
}

TEST(Reports, NameUsersAndTheirFoldersOnlyIfAsked) {
  Results run = mixed_run();
  run.warnings = {"cannot connect to qemu+ssh://kim@far/system"};
  run.tests[1].messages = {"cannot read /home/kim/a.txt"};
  run.tests[1].command = "vpmucheck run --tests /home/kim";
  for (const std::string& format : report_formats()) {
    EXPECT_THAT(report({run}, format), AllOf(Not(HasSubstr("kim")), HasSubstr(".../a.txt")));
    EXPECT_THAT(report_of({run}, format), Not(HasSubstr("kim")));
    EXPECT_THAT(report({run}, format, {.show_hosts = true}), HasSubstr("/home/kim/a.txt"));
  }
}

TEST(Reports, ThatListEachTestHandItOnWithItsRun) {
  for (const char* format : {"junit", "ktap", "kcidb"}) {
    const auto writer = open_report_writer(format, {});
    writer->start(1);
    EXPECT_THAT(writer->add(run_with({Status::pass})), HasSubstr("T0")) << format;
    EXPECT_THAT(writer->finish(), Not(HasSubstr("T0"))) << format;
  }
}

TEST(Reports, NeverMixTheMediatedPmuWithTheEmulatedOne) {
  Results emulating = run_with({Status::pass});
  emulating.host.kernel = "7.3.8";
  Results mediated = emulating;
  mediated.host.mediated = true;
  mediated.hosts = {mediated.host};
  for (const std::string& format : report_formats()) {
    EXPECT_THAT(report({mediated}, format), HasSubstr("7.3.8 with the mediated PMU"));
  }
  Matrix matrix;
  for (const Results& run : {emulating, mediated}) matrix.add(run);
  EXPECT_EQ(matrix.columns().size(), 2);
  EXPECT_EQ(changes_between(emulating, mediated, 0).at(0).what, "mediated: 'false' -> 'true'");
}

TEST(Reports, SayWhereATestRanOnAnotherKindOfHost) {
  Results run = run_with({Status::pass});
  run.add_host({.stepping = 3, .name = "other", .setup = "pebs-overshoots"});
  run.tests[0].host = "other";
  EXPECT_THAT(report({run}, "html"), HasSubstr(R"("stepping":"3")"));
  EXPECT_THAT(report({run}, "kcidb"), HasSubstr(R"("stepping":"3")"));
}

TEST(Reports, KeepTextAsText) {
  EXPECT_THAT(report({mixed_run()}, "html"), Not(HasSubstr("</script><b>")));
  EXPECT_THAT(report({mixed_run()}, "markdown"), HasSubstr(R"(\</script\>\<b\>\|# not ok)"));
  EXPECT_THAT(report({mixed_run()}, "junit"),
              AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\xef\xbf\xbf"))));
}

TEST(Reports, AllShowWarningsAndHoldNoControls) {
  Results run = mixed_run();
  run.warnings = {"the kernel warned\xc2\x9b"};
  for (const std::string& format : report_formats()) {
    EXPECT_THAT(report({run}, format), HasSubstr("the kernel warned")) << format;
    if (format == "html") continue;
    EXPECT_THAT(report({run}, format), Not(HasSubstr("\xc2\x9b"))) << format;
  }
}

TEST(ResultSearch, FollowsLinksAndNamesWhatItLeavesOut) {
  const fs::path elsewhere = file_holding("", results_file_name);
  const fs::path night = file_holding("", "renamed.json").parent_path();
  fs::create_symlink(elsewhere.parent_path(), night / "host");
  fs::create_symlink(night, night / "loop");
  write_file(night / "dead/journal.jsonl", "");
  const ResultFiles found = find_result_files({night});
  EXPECT_THAT(found.files, ElementsAre(night / "host/results.json"));
  EXPECT_THAT(found.left_out, ElementsAre(HasSubstr("journal.jsonl"), HasSubstr("renamed.json")));

  write_file(elsewhere.parent_path() / "lab-intel/results.json", "");
  EXPECT_THAT(find_result_files({elsewhere}).left_out, ElementsAre(HasSubstr("lab-intel")));
}

TEST(Reports, NameTheFirstBadFileAmongMany) {
  std::vector<fs::path> files;
  for (int number = 0; number < 12; ++number) {
    const bool is_bad = number == 5 || number == 6;
    files.push_back(
        file_holding(is_bad ? "{" : results_to_json(mixed_run()), fmt::format("{}.json", number)));
  }
  EXPECT_THAT(refusal_of([&] { report_on(files, "html"); }), HasSubstr("/5.json"));
}

TEST(Junit, HasUniqueCasesAndEachReasonInBothPlaces) {
  pugi::xml_document xml;
  ASSERT_TRUE(xml.load_string(report({mixed_run(), mixed_run(), {}}, "junit").c_str()));
  std::set<std::string> names;
  for (const auto& found : xml.select_nodes("/testsuites/testsuite/testcase")) {
    names.insert(std::string(found.node().attribute("classname").value()) +
                 found.node().attribute("name").value());
  }
  EXPECT_EQ(names.size(), 11);
  EXPECT_EQ(xml.select_nodes("//failure[contains(@message, '<b>') and contains(., '<b>')]").size(),
            2);
  EXPECT_EQ(xml.select_nodes("//skipped[contains(., 'known issue')]").size(), 2);
  EXPECT_EQ(xml.select_nodes("//error[contains(., 'not run')]").size(), 1);
}

TEST(Ktap, HasOneResultLineForEachTest) {
  auto lines = split(report({mixed_run()}, "ktap"), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("  # "); });
  using testing::StartsWith;
  EXPECT_THAT(
      lines,
      ElementsAre("KTAP version 1", "1..1", "# A report of vpmucheck", "  KTAP version 1", "  1..5",
                  StartsWith("  ok 1 "), StartsWith("  not ok 2 "), HasSubstr("# XFAIL a reason"),
                  HasSubstr("# SKIP "), HasSubstr("# ERROR"), StartsWith("not ok 1 kvm")));
}

TEST(Kcidb, LinksAKnownFailureToItsIssue) {
  auto json = nlohmann::json::parse(report({mixed_run()}, "kcidb"));
  EXPECT_EQ(json["tests"][2]["status"], "FAIL");
  EXPECT_EQ(json["tests"][2]["build_id"], json["builds"][0]["id"]);
  EXPECT_EQ(json["incidents"][0]["test_id"], json["tests"][2]["id"]);
  EXPECT_EQ(json["incidents"][0]["issue_id"], json["issues"][0]["id"]);
}

TEST(Kcidb, TakesTheArchitectureFromTheResults) {
  Results run = mixed_run();
  run.host.architecture = "aarch64";
  EXPECT_EQ(nlohmann::json::parse(report({run}, "kcidb"))["builds"][0]["architecture"], "aarch64");
}

TEST(Junit, IsValidUtf8WhateverAConsolePrinted) {
  Results run = mixed_run();
  run.tests[1].messages = {"a\xff"};
  EXPECT_THAT(report_of({run}, "junit"), Not(HasSubstr("\xff")));
}

TEST(Kcidb, GivesEachObjectOnce) {
  Results other = mixed_run();
  other.started = "2026-01-01T00:00:00Z";
  const auto json = nlohmann::json::parse(report({mixed_run(), other, mixed_run(), {}}, "kcidb"));
  std::set<std::string> ids;
  for (const auto& test : json["tests"]) ids.insert(test["id"].get<std::string>());
  EXPECT_EQ(ids.size(), 11);
  EXPECT_EQ(json["tests"].size(), 11);
  EXPECT_EQ(json["tests"][5]["start_time"], other.started);
  EXPECT_EQ(json["incidents"].size(), 2);
  EXPECT_EQ(json["issues"].size(), 1);
}

TEST(Columns, KeepLabCpusApart) {
  std::vector<Results> runs;
  for (const char* cpu : {"rome", "genoa"}) {
    runs.push_back({.host = {.emulated = true, .target = "lab-amd", .cpu = "EPYC", .lab_cpu = cpu},
                    .complete = true,
                    .tests = {{.id = "A.B", .status = Status::pass}}});
  }
  EXPECT_THAT(report(runs, "markdown"),
              AllOf(HasSubstr(R"(| EPYC (emulated) | lab\_cpu rome |)"),
                    HasSubstr(R"(| EPYC (emulated) | lab\_cpu genoa |)")));
}

}  // namespace
}  // namespace vpmu
