// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/testing/support.hpp"
#include "harness/results/json.hpp"
#include "harness/results/terminal.hpp"

namespace vpmu {
namespace {

Results sample() { return load_results(source_file("harness/results/samples/results-1.json")); }

ExitStatus exit_status_with(std::initializer_list<Status> statuses, bool complete = true) {
  Results results{.complete = complete};
  for (const Status status : statuses) results.tests.push_back({.status = status});
  return exit_status_of(results);
}

TEST(ExitStatuses, FollowTheContract) {
  EXPECT_EQ(exit_status_with({Status::pass, Status::known_fail, Status::skip}),
            ExitStatus::success);
  EXPECT_EQ(exit_status_with({Status::pass, Status::fail}), ExitStatus::failure);
  EXPECT_EQ(exit_status_with({Status::pass, Status::error}), ExitStatus::failure);
  EXPECT_EQ(exit_status_with({Status::known_fail}), ExitStatus::failure);
  EXPECT_EQ(exit_status_with({Status::pass}, false), ExitStatus::failure);
  EXPECT_EQ(exit_status_with({Status::skip}), ExitStatus::all_skipped);
}

TEST(ResultFiles, Format1OpensWhole) {
  const Results results = sample();
  EXPECT_TRUE(results.host.emulated);
  EXPECT_EQ(results.host.kvm_parameters.at("enable_pmu"), "Y");
  EXPECT_EQ(results.count(Status::pass), 1);
  EXPECT_EQ(results.count(Status::skip), 1);
  ASSERT_EQ(results.tests.back().status, Status::known_fail);
  EXPECT_THAT(results.tests.back().evidence.at("programs.txt"), HasSubstr("wrmsr"));
  EXPECT_EQ(load_results(file_holding(results_to_json(results))), results);
}

TEST(ResultFiles, AreFromHardwareOnlyIfTheySaySoAndNothingSaysOtherwise) {
  const auto is_emulated = [](const std::string& host, const std::string& other_host = "") {
    const std::string text = fmt::format(
        R"({{"format": 1, "tests": [], "host": {{{}}}, "hosts": [{{{}}}]}})", host, other_host);
    return load_results(file_holding(text)).host.emulated;
  };
  const std::string hardware = R"("emulated": false)";
  EXPECT_FALSE(is_emulated(hardware));
  EXPECT_TRUE(is_emulated(R"("target": "kvm")"));
  for (const char* sign : {R"("target": "lab-amd")", R"("target": "model-intel")",
                           R"("lab_cpu": "genoa")", R"("stack": "debian13")", R"("noise_seed": 1)",
                           R"("hypervisor": "TCGTCGTCGTCG")", R"("cpu": "PMU model: AMD")"}) {
    EXPECT_TRUE(is_emulated(hardware + ',' + sign)) << sign;
    EXPECT_TRUE(is_emulated(hardware, sign)) << sign;
  }
}

// A byte order mark sends a file past simdjson 3.0, to the reader that names faults.
TEST(ResultFiles, BothReadersAgree) {
  Results results = load_results(source_file("reports/published/emulated/genoa-7.3"));
  results.host.tolerance = UserTolerance{.host_cpu = {"*"}, .skid = 5, .reason = "why"};
  results.host.perf_event_paranoid = -1;
  results.host.noise_seed = UINT64_MAX;
  const std::string text = results_to_json(results);
  EXPECT_TRUE(load_results(file_holding(text)) == results);
  EXPECT_TRUE(load_results(file_holding("\xef\xbb\xbf" + text)) == results);
}

TEST(ResultFiles, BadOnesAreNamedWithTheCause) {
  const auto refusal = [](const std::string& text) {
    return refusal_of([&] { load_results(file_holding(text, "bad.json")); });
  };
  EXPECT_THAT(refusal(R"({"format": 2})"), AllOf(HasSubstr("bad.json"), HasSubstr("format 2")));
  EXPECT_THAT(refusal(results_to_json(sample()).substr(0, 200)), HasSubstr("bad.json"));
  EXPECT_THAT(refusal("[1]"), HasSubstr("bad.json"));
}

TEST(ResultFiles, ThoseThatMakeNoSenseAreRefused) {
  for (const auto& fault : std::vector<std::pair<std::string, std::string>>{
           {"", "has no test"},
           {"{}", "has no id"},
           {R"({"id": "A.B"}, {"id": "A.B"})", "A.B has two results"},
           {R"({"id": "A.B", "status": "pass", "failures": 1})", "has failures"},
           {R"({"id": "A.B", "failures": 2})", "more failures than runs"},
           {R"({"id": "A.B", "runs": -1})", "less than once"},
           {R"({"id": "A.B", "seconds": -1})", "negative time"},
           {R"({"id": "A.B", "host": "other"})", "has no record"},
           {std::string(100'000, '[') + std::string(100'000, ']'), "nested more than 32 deep"}}) {
    const fs::path file =
        file_holding(R"({"format": 1, "complete": true, "tests": [)" + fault.first + "]}");
    EXPECT_THAT(refusal_of([&] { load_results(file); }), HasSubstr(fault.second));
  }
}

TEST(ExitStatuses, OneHostsPassesDoNotMakeUpForAHostWithoutAPmu) {
  Results results = sample();
  results.warnings = {std::string(nothing_was_tested) + "why"};
  EXPECT_EQ(exit_status_of(results), ExitStatus::failure);
}

TEST(Terminal, MarksEmulationAndLetsNoEscapeThrough) {
  EXPECT_THAT(describe_host(sample().host), HasSubstr("(emulated)"));
  EXPECT_THAT(summarize(sample()), HasSubstr("(emulated): 1 pass, 1 known-fail, 1 skip"));
  EXPECT_THAT(describe_test({.status = Status::fail, .messages = {"\x1b[2J"}}, false),
              Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace vpmu
