// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include "harness/base/process.hpp"
#include "harness/base/testing/support.hpp"
#include "harness/commands/bisect/bisect_state.hpp"
#include "harness/commands/bisect/commits.hpp"
#include "harness/commands/bisect/kernels.hpp"

namespace vpmu::bisect {
namespace {

using Words = std::vector<std::string>;
using testing::EndsWith;

// A letter says what a kernel does: passes, fails, is skipped, or dies.
Trial trial_of(char letter, unsigned runs) {
  if (letter == 's') return {.detail = "it does not build"};
  return letter == 'p' ? Trial{Verdict::pass, runs}
                       : Trial{Verdict::fail, runs, runs, "observed 0", letter == 'd'};
}

struct Searches : testing::Test {
  bool search_letters(const std::string& letters) {
    Words kernels;
    while (kernels.size() < letters.size()) kernels.push_back(std::to_string(kernels.size()));
    tried.clear();
    return search_list(
        kernels, {},
        [&](const std::string& kernel, unsigned runs) {
          return trial_of(letters.at(std::stoul(tried.emplace_back(kernel))), runs);
        },
        print);
  }

  Words tried;
  Words printed;
  Search::Printer print = [this](const std::string& line) { printed.push_back(line); };
};

TEST_F(Searches, FindABreakOrAFixAnywhereInFewSteps) {
  for (std::size_t change = 1; change < 9; ++change) {
    EXPECT_TRUE(search_letters(std::string(change, 'p') + std::string(9 - change, 'f')));
    EXPECT_EQ(printed.back(), fmt::format("The first kernel that fails is {}", change));
    EXPECT_TRUE(search_letters(std::string(change, 'f') + std::string(9 - change, 'p')));
    EXPECT_EQ(printed.back(), fmt::format("The first kernel that passes is {}", change));
    EXPECT_THAT(tried, ElementsAre("0", "8", testing::_, testing::_, testing::_));
  }
}

TEST_F(Searches, GoRoundSkipsAndOtherFailures) {
  EXPECT_TRUE(search_letters("ppsdpff"));
  EXPECT_THAT(printed.back(), EndsWith(" 5"));
  EXPECT_FALSE(search_letters("ppsff"));
  EXPECT_EQ(printed.back(), "The first kernel that fails is 2, which gave no verdict, or 3");
  EXPECT_FALSE(search_letters("pssf"));
  EXPECT_EQ(printed.back(), "The first kernel that fails is 1 or 2, which gave no verdict, or 3");
}

TEST_F(Searches, FindAChangeOfRate) {
  const auto with_rates = [&](const Words& percents) {
    const auto tester = [](const std::string& percent, unsigned runs) {
      return Trial{Verdict::fail, runs,
                   std::max(runs * static_cast<unsigned>(std::stoi(percent)) / 100, 1U)};
    };
    return search_list(percents, {.samples = 20}, tester, print);
  };
  EXPECT_TRUE(with_rates({"25", "20", "30", "95", "100"}));
  EXPECT_THAT(printed.front(),
              HasSubstr("5 of 20 runs on the older end, and 20 of 20 on the newer"));
  EXPECT_EQ(printed.back(), "The first kernel that fails more often is 95");
  EXPECT_TRUE(with_rates({"100", "30", "20", "25"}));
  EXPECT_EQ(printed.back(), "The first kernel that fails less often is 30");
  EXPECT_FALSE(with_rates({"50", "10", "65"}));
  EXPECT_THAT(printed.back(), HasSubstr("Both ends fail"));
}

TEST_F(Searches, NeedEndsThatDiffer) {
  EXPECT_FALSE(search_letters("pfp"));
  EXPECT_THAT(printed.back(), HasSubstr("Both ends pass"));
  EXPECT_THAT(refusal_of([&] { search_letters("pfs"); }), HasSubstr("2 gives none"));
}

TEST_F(Searches, RepeatAFlakyTestUntilAPassCanBeTrusted) {
  const auto every_tenth_run = [](const std::string& kernel, unsigned runs) {
    return kernel >= "b" && runs >= 10 ? Trial{Verdict::fail, runs, runs / 10}
                                       : Trial{Verdict::pass, runs};
  };
  EXPECT_TRUE(search_list({"a", "b", "c", "d"}, {}, every_tenth_run, print));
  EXPECT_THAT(printed.front(),
              AllOf(HasSubstr("failed 1 of 10 runs on d"), HasSubstr("99% confidence")));
  EXPECT_THAT(printed.back(), EndsWith(" b"));
}

TEST(Repeats, FollowFromTheRateAndTheConfidence) {
  // After 10 failures in 10, the chances that 1, 2 or 3 runs all pass are 1/12, 1/78 and 1/364.
  EXPECT_EQ(runs_needed({Verdict::fail, 10, 10}, 1, 0.9), 1);
  EXPECT_EQ(runs_needed({Verdict::fail, 10, 10}, 1, 0.99), 3);
  // With many samples, the number nears log(risk) / log(1 - rate), which here is 65.6.
  EXPECT_EQ(runs_needed({Verdict::fail, 100'000, 10'000}, 10, 0.99), 66);
}

TEST(Trials, OnlyTheSoughtFailureCounts) {
  const TestResult failed{.status = Status::fail, .messages = {"observed #GP"}};
  EXPECT_EQ(trial_from(failed, "").verdict, Verdict::fail);
  EXPECT_EQ(trial_from(failed, "#GP").verdict, Verdict::fail);
  EXPECT_EQ(trial_from(failed, "PMIs").verdict, Verdict::skip);
  EXPECT_EQ(trial_from({.status = Status::error}, "").verdict, Verdict::skip);
}

const fs::path& state_of_release_0_1() {
  static const fs::path sample = source_file("harness/commands/bisect/samples/bisect-1.json");
  return sample;
}

TEST(BisectStates, ReadTheSampleOfFormat1AndRefuseOthers) {
  const fs::path sample =
      file_holding(R"({"real_cpus": true,)" + read_file(state_of_release_0_1()).substr(1));
  const std::string key = "a..b Some.Test 0123456789abcdef";
  for (const Question& question : {Question{key}, Question{"a newer key", key}}) {
    const BisectState stored(sample, question);
    EXPECT_EQ(stored.find("b", 99), (Trial{Verdict::fail, 10, 4, "observed 0"}));
    EXPECT_EQ(stored.find("a", 11), std::nullopt);
  }
  EXPECT_THAT(refusal_of([&] { return BisectState(sample, {"another"}); }),
              HasSubstr("unfinished"));
  EXPECT_THAT(refusal_of([&] { return BisectState(file_holding("{"), {key}); }),
              HasSubstr("damaged"));
}

TEST(BisectStates, PassOnTheVerdictsOfASearchOnACpuThatIsGone) {
  EXPECT_THAT(refusal_of([] { return BisectState(state_of_release_0_1(), {"any"}); }),
              AllOf(HasSubstr("release 0.1"), EndsWith("a pass 10/10, b fail 4/10")));
}

struct Histories : Searches {
  void git(const Words& words) const {
    Command command{{"git", "-c", "user.name=test", "-c", "user.email=test@example.org"},
                    history.tree};
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
    output_of(command);
  }

  void commit_letters(const std::string& letters) const {
    git({"init", "--quiet"});
    for (std::size_t index = 0; index < letters.size(); ++index) {
      write_file(history.tree / "letter", letters.substr(index, 1));
      git({"add", "."});
      git({"commit", "--quiet", "--allow-empty", "-m", fmt::format("number {}", index)});
      if (index == 0) git({"tag", "first"});
    }
  }

  [[nodiscard]] std::map<fs::path, std::string> files_of_the_user() const {
    std::map<fs::path, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(history.tree))
      files[entry] = try_read_file(entry).value_or("");
    return files;
  }

  bool search(std::size_t interrupted_at = 1000) {
    return search_history(
        history, {"question"}, {},
        [&](const Checkout& checkout, unsigned runs) {
          if (tried.size() == interrupted_at) throw Interrupted{};
          tried.push_back(checkout.commit);
          return trial_of(read_file(checkout.folders.source / "letter").at(0), runs);
        },
        print);
  }

  History history{make_scratch_folder("a tree"), "first", "HEAD", make_scratch_folder("out")};
};

TEST_F(Histories, AnInterruptedSearchGoesOnAndLeavesTheTreeAlone) {
  commit_letters(std::string(15, 'p') + "ssppp" + std::string(12, 'f'));
  write_file(history.tree / "letter", "the user's edit");
  const auto before = files_of_the_user();
  EXPECT_THROW(search(4), Interrupted);
  write_file(history.out / "vpmucheck-work/linux/.git/index.lock", "");
  EXPECT_TRUE(search());
  EXPECT_THAT(printed.back(), EndsWith("(\"number 20\")"));
  EXPECT_THAT(printed, Contains(HasSubstr("skip: it does not build")));
  EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), tried.size());
  EXPECT_TRUE(files_of_the_user() == before);
  EXPECT_FALSE(fs::exists(history.out / "vpmucheck-work"));
}

TEST_F(Histories, ASkipBesideTheChangeLeavesDoubt) {
  commit_letters("ffspp");
  EXPECT_FALSE(search());
  EXPECT_THAT(printed.back(),
              AllOf(HasSubstr("that passes"), HasSubstr("(\"number 2\"), which gave no verdict"),
                    EndsWith("(\"number 3\")")));
}

TEST_F(Histories, ARightPathspecSavesStepsAndAWrongOneCostsNoTruth) {
  commit_letters(std::string(21, 'p') + std::string(11, 'f'));
  history.pathspecs = {"letter"};
  EXPECT_TRUE(search());
  EXPECT_THAT(printed.back(), EndsWith("(\"number 21\")"));
  EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), 4)
      << "the ends, that commit and its parent";

  write_file(history.tree / "other", "");
  git({"add", "."});
  git({"commit", "--quiet", "-m", "another file"});
  history.pathspecs = {"other"};
  EXPECT_TRUE(search());
  EXPECT_THAT(printed.back(), EndsWith("(\"number 21\")"));
  history.pathspecs = {"absent"};
  EXPECT_THAT(refusal_of([&] { search(); }),
              HasSubstr("no commit between the ends touches absent"));
}

TEST_F(Histories, EachStepGetsThePatchesThatItLacks) {
  commit_letters("ppppff");
  const auto patch = [](const std::string& from, const std::string& to) {
    return file_holding("--- a/letter\r\n+++ b/letter\r\n@@ -1 +1 @@\r\n-" + from +
                        "\r\n\\ No newline at end of file\r\n+" + to +
                        "\r\n\\ No newline at end of file\r\n");
  };
  history.patches = {patch("f", "p")};
  EXPECT_FALSE(search());
  EXPECT_THAT(printed.back(), HasSubstr("Both ends pass"));
  history.patches = {patch("x", "y")};
  EXPECT_THAT(refusal_of([&] { search(); }), HasSubstr("does not apply"));
}

TEST_F(Histories, EachMailOfASeriesIsDecodedAndAppliedWhereItIsLacking) {
  commit_letters("fsp");
  const auto mail = [](char from, char to) {
    const std::string diff =
        fmt::format("--- a/letter\n+++ b/letter\n@@ -1 +1 @@\n-{0}\n{2}+{1}\n{2}", from, to,
                    "\\ No newline at end of file\n");
    return "From x Mon Sep 17 00:00:00 2001\nContent-Transfer-Encoding: base64\n\n" +
           output_of({{"base64", file_holding(diff)}});
  };
  history.patches = {file_holding(mail('f', 's') + mail('s', 'p'))};
  for (const char* good : {"first", "HEAD~"}) {
    history.good = good;
    EXPECT_FALSE(search());
    EXPECT_THAT(printed.back(), HasSubstr("Both ends pass"));
  }
  history.patches = {file_holding("<html></html>")};
  EXPECT_THAT(refusal_of([&] { search(); }), HasSubstr("is a web page"));
}

TEST_F(Histories, WrongEndsAreRefused) {
  commit_letters("pf");
  std::swap(history.good, history.bad);
  EXPECT_THAT(refusal_of([&] { search(); }), HasSubstr("must be the older"));
  history.good = "--all";
  EXPECT_THAT(refusal_of([&] { search(); }), HasSubstr("has no commit '--all'"));
}

}  // namespace
}  // namespace vpmu::bisect
