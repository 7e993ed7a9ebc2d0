// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/recorder.hpp"

#include "harness/base/testing/support.hpp"
#include "harness/results/host_results.hpp"
#include "harness/runner/run/resuming.hpp"

namespace vpmu {
namespace {

struct RecorderTest : testing::Test {
  fs::path folder = make_scratch_folder("out");
  Handle<std::FILE, std::fclose> terminal{std::tmpfile()};
  Recorder recorder{folder, {.policy = {.required = {"Must.Run"}}}, terminal.get()};
};

TEST_F(RecorderTest, EventsComeThroughTheLabsStreamUnchanged) {
  const Results results = load_results(source_file("harness/results/samples/results-1.json"));
  EventWriter writer([&](const std::string& line) { EXPECT_TRUE(replay_event(line, recorder)); });
  writer.host_found(results.host);
  for (const TestResult& test : results.tests) writer.test_finished(test);
  EXPECT_FALSE(replay_event("noise {", recorder));
  EXPECT_FALSE(load_results(folder).complete);
  EXPECT_EQ(load_results(folder).tests, results.tests);
  EXPECT_EQ(exit_status_of(recorder.finish()), ExitStatus::success);
  EXPECT_TRUE(load_results(folder).complete);
}

TEST_F(RecorderTest, EvidenceStaysInsideTheFolderWhateverItHolds) {
  recorder.host_found({});
  recorder.test_finished({.id = "..", .evidence = {{"../x", "\xff"}}});
  EXPECT_EQ(read_file(folder / "evidence/_../_.._x"), "\xff");
  EXPECT_EQ(load_results(folder).tests.size(), 1);
}

TEST_F(RecorderTest, AFailureGetsTheCommandForItsGuestCpu) {
  Recorder failing(
      folder,
      {.stored_options = {{"--soak", "9s"}}, .repeat_commands = {{"a", "run a"}, {"b", "run b"}}},
      terminal.get());
  failing.host_found({});
  failing.test_finished(verdict::host_died({.id = "A.B", .cpu_model = "b"}, "it died"));
  EXPECT_EQ(load_results(folder).tests.at(0).command, "run b --filter A.B");
  EXPECT_EQ(load_results(folder).options.at("--soak"), "9s");
}

TEST_F(RecorderTest, ASkipOfARequiredTestFailsTheRun) {
  recorder.host_found({});
  recorder.test_finished({.id = "May.Run", .status = Status::pass});
  recorder.test_finished({.id = "Must.Run", .status = Status::skip, .messages = {"needs luck"}});
  const Results results = recorder.finish();
  EXPECT_EQ(exit_status_of(results), ExitStatus::failure);
  EXPECT_THAT(results.tests.back().messages,
              ElementsAre(AllOf(HasSubstr("required"), HasSubstr("luck"))));
}

TEST_F(RecorderTest, AHostsResultTakesInEveryLabHostsAndSurvivesAResume) {
  const TestResult blank{.id = shutdown_test};
  recorder.host_found({});
  recorder.test_finished(verdict::host_died(blank, "one"));
  recorder.test_finished(verdict::host_died(blank, "two"));

  Recorder resumed(folder, {}, terminal.get());
  resumed.resume(read_journal(folder));
  resumed.test_finished({.id = shutdown_test, .status = Status::pass});
  resumed.finish();
  const Results results = load_results(folder);
  ASSERT_EQ(results.tests.size(), 1);
  EXPECT_EQ(results.tests.front().status, Status::fail);
  EXPECT_THAT(results.tests.front().messages, ElementsAre("one", "two"));
}

// The sample ends with a test in flight, in a boot that is long over.
struct Resuming : testing::Test {
  std::string journal = read_file(source_file("harness/results/samples/journal-1.jsonl"));
  Handle<std::FILE, std::fclose> terminal{std::tmpfile()};

  Results resume(const std::string& text, const std::function<void(Recorder&)>& go_on = {})
      const {  // NOLINT(modernize-use-nodiscard)
    const fs::path folder = file_holding(text, journal_file_name).parent_path();
    const JournaledRun earlier = read_journal(folder);
    require_unfinished(earlier, folder);
    Recorder recorder(folder, {}, terminal.get());
    recorder.resume(earlier);
    if (go_on) go_on(recorder);
    return recorder.finish();
  }
};

TEST_F(Resuming, Format1KeepsItsResultsAndBlamesTheTestInFlight) {
  for (const char* torn_line : {"", R"({"finished": {"id)"}) {
    const Results results = resume(journal + torn_line);
    EXPECT_EQ(results.count(Status::pass), 1);
    ASSERT_EQ(results.count(Status::fail), 1);
    EXPECT_THAT(results.tests.back().messages, ElementsAre(HasSubstr("the host died")));
  }
}

TEST_F(Resuming, AnOrderlyStopBlamesNothing) {
  EXPECT_EQ(resume(journal + "{\"stopped\":true}\n").tests.size(), 1);
}

TEST_F(Resuming, WhatCannotBeContinuedIsRefused) {
  EXPECT_THAT(refusal_of([&] { resume("{\"journal\":2}\n"); }), HasSubstr("format 1"));
  EXPECT_THAT(refusal_of([&] { resume(journal + "{\"complete\":true}\n"); }),
              HasSubstr("complete"));
  EXPECT_THAT(refusal_of([&] { resume(journal, [](Recorder& run) { run.host_found({}); }); }),
              HasSubstr("cannot resume"));
}

TEST_F(Resuming, ADamagedJournalIsRefusedWithItsLine) {
  const std::vector<std::string> lines = split(journal, '\n');
  const auto line_with = [&](const char* start) {
    return *std::ranges::find_if(lines, [&](const auto& line) { return line.starts_with(start); }) +
           '\n';
  };
  const std::string head = lines.front() + '\n';
  const std::string host = line_with(R"({"host")");
  const std::string result = line_with(R"({"finished")");
  const std::string deep =
      "{\"warning\":" + std::string(100'000, '[') + std::string(100'000, ']') + "}\n";
  const std::vector<std::pair<std::string, std::string>> damaged{
      {head + 'X' + host + result, ":3: the journal is damaged: the line before it is not JSON"},
      {head + result, ":2: the journal is damaged: no host"},
      {head + host + result + result, "is there twice"},
      {head + host + "{\"finished\": 1}\n", ":3: the journal is damaged"},
      {head + deep, "nested more than"}};
  for (const auto& damage : damaged) {
    EXPECT_THAT(refusal_of([&] { resume(damage.first); }), HasSubstr(damage.second));
  }
  EXPECT_EQ(resume(head + host + "{\"torn\n{\"boot\":\"later\"}\n" + result).tests.size(), 1);
}

HostInfo lab_host(const std::string& name, const std::string& setup, unsigned stepping = 4) {
  return {.stepping = stepping,
          .name = name,
          .setup = setup,
          .components = {{"kvm.ko", {Origin::stack, "kvm.ko.xz", "sha256:11"}}}};
}

TEST_F(RecorderTest, EachResultNamesItsOwnHostWhicheverReportsFirst) {
  HostInfo without_pmu = lab_host("msr-pmu-disabled", "pmu-disabled");
  without_pmu.kvm_parameters["enable_pmu"] = "N";
  for (const HostInfo& host :
       {lab_host("survival", "pebs-overshoots", 3), without_pmu, lab_host("msr", standard_setup)}) {
    recorder.host_found(host);
    recorder.test_finished({.id = "On." + host.name, .status = Status::pass, .host = host.name});
  }
  const Results results = load_results(folder);
  ASSERT_EQ(results.tests.size(), 3);
  EXPECT_EQ(results.host.setup, standard_setup);
  EXPECT_EQ(results.host_of(results.tests[0]).stepping, 4);
  EXPECT_EQ(results.host_of(results.tests[1]).kvm_parameters.at("enable_pmu"), "N");
  EXPECT_EQ(results.host_of(results.tests[2]).stepping, 3);
}

TEST_F(RecorderTest, AHostThatComesBackChangedGetsASecondRecord) {
  HostInfo host = lab_host("kvm", standard_setup);
  for (const char* id : {"A.First", "B.Unchanged", "C.Changed"}) {
    host.nmi_watchdog = id[0] == 'C';
    recorder.host_found(host);
    recorder.test_finished({.id = id, .host = "kvm"});
  }
  const Results results = load_results(folder);
  EXPECT_EQ(results.hosts.size(), 2);
  EXPECT_FALSE(results.host_of(results.tests.at(1)).nmi_watchdog);
  EXPECT_TRUE(results.host_of(results.tests.at(2)).nmi_watchdog);
}

// Begins a run on `before`, and tries to go on with it on `now`.
std::string refusal_to_resume(const HostInfo& before, const HostInfo& now) {
  const fs::path out = make_scratch_folder("out");
  // NOLINTNEXTLINE(clang-analyzer-unix.Stream): the analyzer does not look inside the handle
  const Handle<std::FILE, std::fclose> terminal(std::tmpfile());
  Recorder(out, {}, terminal.get()).host_found(before);
  Recorder resumed(out, {}, terminal.get());
  resumed.resume(read_journal(out));
  return refusal_of([&] { resumed.host_found(now); });
}

TEST_F(Resuming, NeedsTheSameComponents) {
  const HostInfo stock = lab_host("msr", standard_setup);
  const auto with = [&](const std::string& name, const Component& component) {
    HostInfo host = stock;
    host.components[name] = component;
    return host;
  };
  const HostInfo patched = with("kvm.ko", {Origin::user, "kvm.ko", "sha256:22", true});
  EXPECT_THAT(refusal_to_resume(stock, patched), HasSubstr("'none', and now has 'kvm.ko (22)'"));
  EXPECT_THAT(refusal_to_resume(patched, stock), HasSubstr("replaced modules"));
  for (const char* name : {"kernel", "qemu", "guest_kernel", "perf"}) {
    const HostInfo before = with(name, {.hash = "sha256:33"});
    EXPECT_THAT(refusal_to_resume(before, with(name, {.hash = "sha256:44"})), HasSubstr(name));
    EXPECT_EQ(refusal_to_resume(before, before), "it was not refused");
  }
  EXPECT_EQ(refusal_to_resume(stock, with("perf", {.hash = "sha256:33"})), "it was not refused");
}

TEST_F(Resuming, NeedsTheSameHost) {
  const HostInfo before{
      .kvm_parameters = {{"enable_pmu", "Y"}}, .microcode = "0x1", .hostname = "a"};
  std::vector<HostInfo> changed(3, before);
  changed[0].hostname = "b";
  changed[1].microcode = "0x2";
  changed[2].kvm_parameters["enable_pmu"] = "N";
  EXPECT_THAT(refusal_to_resume(before, changed[0]), HasSubstr("hostname"));
  EXPECT_THAT(refusal_to_resume(before, changed[1]), HasSubstr("microcode"));
  EXPECT_THAT(refusal_to_resume(before, changed[2]), HasSubstr("enable_pmu"));
}

TEST_F(Resuming, KeepsTheConsoleThatAWarningPointsTo) {
  const fs::path out = file_holding(journal, journal_file_name).parent_path();
  for (const bool resumes : {true, false}) {
    write_file(out / "console.log", "earlier ");
    Recorder recorder(out, {}, terminal.get());
    if (resumes) recorder.resume(read_journal(out));
    for (const char* boot : {"one ", "two"}) recorder.append_to_log("console.log", boot);
    EXPECT_EQ(read_file(out / "console.log"), resumes ? "earlier one two" : "one two");
  }
}

}  // namespace
}  // namespace vpmu
