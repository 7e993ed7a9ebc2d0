// SPDX-License-Identifier: GPL-2.0-or-later
// What was written against release 0.1, and what was stored with it, still works. The files in
// ci/selftest/stored-formats/0.1 are that release's own, and never change.
#include <nlohmann/json.hpp>

#include <set>

#include "ci/selftest/system/driver.hpp"
#include "reports/formats/exits.hpp"

namespace vpmu {
namespace {

fs::path released(const std::string& name) {
  return source_file("ci/selftest/stored-formats/0.1") / name;
}

Words lines_of(const std::string& name) {
  Words lines = split(read_file(released(name)), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  return lines;
}

// What --help shows between a flag and its description: its type and choices, if it takes a value.
std::optional<std::string> type_in_help(const std::string& help, const std::string& flag) {
  for (const std::string& line : split(help, '\n')) {
    const std::size_t start = (line + ' ').find(flag + ' ');
    if (start == std::string::npos || line.find("--") != start) continue;
    const std::string rest = line.substr(std::min(start + flag.size() + 1, line.size()));
    return rest.substr(0, rest.find(' '));
  }
  return std::nullopt;
}

// Each field of `stored` is in `now` too, with its value.
void expect_whole(const nlohmann::json& stored, const nlohmann::json& now) {
  for (const auto& change : nlohmann::json::diff(stored, now))
    EXPECT_EQ(change["op"], "add") << change;
}

TEST(Release, VerbsAndFlags) {
  std::map<Words, std::string> helps;
  for (const std::string& line : lines_of("flags.txt")) {
    SCOPED_TRACE(line);
    const Words verb = split(line.substr(0, line.find("--")), ' ');
    const Words flag = split(line.substr(line.find("--")), ' ');
    if (!helps.contains(verb)) helps[verb] = output_of({vpmucheck(verb + Words{"--help"})});
    const auto type = type_in_help(helps[verb], flag.front());
    ASSERT_TRUE(type.has_value());
    EXPECT_EQ(type->empty(), flag.size() == 1);
    if (flag.size() == 1 || flag.back() == "VALUE") continue;
    EXPECT_THAT(split(type->substr(type->find(':') + 1), '|'),
                testing::IsSupersetOf(split(flag.back(), '|')));
  }
}

TEST(Release, TestIdsAndTheirAreas) {
  std::set<std::string> listed;
  for (const std::string& line : split(output_of({vpmucheck({"list"})}), '\n')) {
    const Words words = split(line, ' ');
    listed.insert(words.at(0) + ' ' + words.at(1));
  }
  for (const std::string& line : lines_of("test-ids.txt"))
    EXPECT_TRUE(listed.contains(line)) << line;
}

TEST(Release, PathsThatTheManualNamedStillExist) {
  for (const char* script :
       {"build", "run-suites", "run-tests", "fleet", "bisect-over-ssh", "faulty-kvm", "publish",
        "repeat-suites", "bisect-a-planted-fault", "fuzz-parser", "try-in-a-fresh-debian", "lint",
        "benchmarks/beside-pmu-flat"}) {
    EXPECT_TRUE(find_program(source_file("ci") / script)) << script;
  }
  for (const char* file :
       {"required/any-host.txt", "pipelines/ktest.conf", "pipelines/gitlab-ci.yml",
        "pipelines/github-actions.yml", "packages/build", "packages/run", "packages/kernel"}) {
    EXPECT_TRUE(fs::is_regular_file(source_file("ci") / file)) << file;
  }
}

// Debugging and Cleanup check the others: those of `bisect verdict`, and 130. Doctor has the
// doctor's.
TEST(Release, ExitStatuses) {
  const std::string results = released("results.json");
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

TEST(Release, Results) {
  const fs::path file = released("results.json");
  expect_whole(nlohmann::json::parse(read_file(file)),
               nlohmann::json::parse(results_to_json(load_results(file))));
  for (const char* format : {"html", "markdown", "junit", "ktap", "kcidb"}) {
    EXPECT_THAT(output_of({vpmucheck({"report", file, "--format", format})}),
                AllOf(HasSubstr("ArmingAfterManyBranches"), HasSubstr("(emulated)")));
  }
}

TEST(Release, AJournal) {
  const Words line = suites_on("model-amd") + Words{"--filter", "Counting.Instructions",
                                                    "--filter", "Counting.Branches",
                                                    "--filter", "Counting.Cycles"};
  // A run resumes only with its own QEMU, and the emulator's version follows Debian's updates.
  std::string journal = read_file(released("journal.jsonl"));
  const std::string then = "7.2.22";
  journal.replace(journal.find(then), then.size(), to_text(Finished(line).results().host.qemu));

  const Finished run(line + Words{"--resume"},
                     file_holding(journal, "journal.jsonl").parent_path());
  EXPECT_EQ(run.results().started, "2026-12-26T21:15:37Z");
  EXPECT_EQ(run.test("Counting.Instructions").seconds, 0.246);
  EXPECT_THAT(run.test("Counting.Branches"), Ended(Status::error, "was reset"));
  EXPECT_THAT(run.test("Counting.Cycles"), Ended(Status::pass, ""));
}

TEST(Release, KnownIssuesAndARequiredList) {
  const Finished run(suites_on("model-amd") +
                     Words{"--known-issues", released("known-issues.toml"), "--require",
                           released("required.txt"), "--filter", "Counting", "--filter", "Filters",
                           "--filter", "SurvivalPerThread", "--filter", "Exits", "--filter",
                           "PerfKvmStat", "--filter", "Tracepoints", "--filter", "Costs"});
  EXPECT_THAT(run.test("Counting.Branches"), Ended(Status::pass, ""));
  EXPECT_THAT(run.test("Exits.OfAllVms"), Ended(Status::error, "required, but skipped"));
  EXPECT_THAT(run.test("SurvivalPerThread.Level0Everything"), Ended(Status::error, "required"));
  EXPECT_THAT(run.test("SurvivalPerThread.Level1Everything"), Ended(Status::skip, ""));
}

TEST(Release, AReproducer) {
  const Outcome run =
      invoke(vpmucheck({"replay", released("reproducer.txt"), "--target", "model-amd"}));
  EXPECT_THAT(run, Exited(0));
  EXPECT_THAT(run.output, HasSubstr("seen 260 instructions"));
}

// The tree holds no kernel, so the answer can only come from the stored verdicts.
TEST(Release, AnUnfinishedBisection) {
  const fs::path tree = make_scratch_folder("tree");
  const Words git{"env",
                  "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z",
                  "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z",
                  "GIT_CONFIG_GLOBAL=/dev/null",
                  "git",
                  "-c",
                  "user.name=test",
                  "-c",
                  "user.email=test@example.org"};
  output_of({git + Words{"init", "-q"}, tree});
  for (const char* name : {"good", "bad"}) {
    output_of({git + Words{"commit", "-q", "--allow-empty", "-m", name}, tree});
  }
  const Finished run(vpmucheck({"bisect", "git", "--tree", tree, "--good", "HEAD~", "--bad", "HEAD",
                                "--test", "Counting.Branches"}),
                     file_holding(read_file(released("bisect.json")), "bisect.json").parent_path());
  EXPECT_THAT(run, Exited(0));
  EXPECT_THAT(last_lines(run.output, 1), HasSubstr(R"(718ba3b4a4bc ("bad"))"));
}

trace::ExitsByReason exits_in(const nlohmann::json& reasons) {
  trace::ExitsByReason exits;
  for (const auto& [reason, stats] : reasons.items()) {
    const auto time = [&stats = stats](const char* name) {
      return trace::Nanoseconds(stats.value(name, 0L));
    };
    exits[reason] = {stats.at("count"), stats.at("timed"), time("total_ns"), time("min_ns"),
                     time("max_ns")};
  }
  return exits;
}

// Only users' programs read this format, so the same exits must still be written the same way.
TEST(Release, TheExitsJson) {
  const auto stored = nlohmann::json::parse(read_file(released("exits.json")));
  trace::ExitReport report{
      {}, stored.at("events"), stored.at("lost_events"), stored.at("emulated")};
  for (const auto& vm : stored.at("vms")) {
    trace::VmExits& exits = report.vms[vm.at("pid")];
    exits.name = vm.at("name");
    for (const auto& vcpu : vm.at("vcpus"))
      exits.vcpus[vcpu.at("vcpu")] = exits_in(vcpu.at("exits"));
  }
  expect_whole(stored, nlohmann::json::parse(exits_as_json(report)));
}

}  // namespace
}  // namespace vpmu
