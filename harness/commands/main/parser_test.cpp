// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/main/parser.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::cli {
namespace {

class CommandLines : public testing::Test {
 protected:
  ParsedCommandLine parse(Verb kind, const std::vector<std::string>& words) {
    request_ = {};
    verbs_ = {{.name = "group"}, {.name = "group verb", .action = [] { return 0; }}};
    verbs_.back().add_options_of(kind, request_);
    std::vector<const char*> argv{"vpmucheck", "group", "verb"};
    for (const std::string& word : words) argv.push_back(word.c_str());
    return parse_command_line(verbs_, "", static_cast<int>(argv.size()), argv.data());
  }

  std::string error_for(Verb kind, const std::vector<std::string>& words) {
    return parse(kind, words).error.value_or("");
  }

  [[nodiscard]] const RunRequest& request() const { return request_; }

 private:
  RunRequest request_;
  std::vector<VerbDefinition> verbs_;
};

TEST_F(CommandLines, ParseWhatTheTableWritesForEachRow) {
  for (const RunOption& option : run_options()) {
    if (option.effect == OptionEffect::none) continue;
    RunRequest written;
    const OptionVariable variable = option.variable_in(written);
    const std::vector<std::string>& choices = option.syntax.choices;
    read_option(option.syntax, variable, choices.empty() ? "7" : choices.back());
    if (takes_several_values(variable))
      read_option(option.syntax, variable, choices.empty() ? "-x y" : choices.front());
    EXPECT_EQ(error_for(Verb::run, arguments_for(Verb::run, written)), "") << option.syntax.flag;
    EXPECT_EQ(option.words_in(request()), option.words_in(written)) << option.syntax.flag;
  }
}

TEST_F(CommandLines, GiveEachVerbOnlyItsOwnOptions) {
  EXPECT_THAT(error_for(Verb::compare, {"--target", "kvm"}), HasSubstr("--target"));
  const std::vector<std::string> two_cpus{"--lab-cpu", "rome", "--lab-cpu", "milan"};
  EXPECT_EQ(error_for(Verb::run, two_cpus), "");
  EXPECT_THAT(error_for(Verb::replay, two_cpus), HasSubstr("--lab-cpu"));
  EXPECT_THAT(error_for(Verb::run, {"--filter", "A", "stray"}), HasSubstr("stray"));
}

TEST_F(CommandLines, NameTheOutputFolderEvenAfterAMistake) {
  const ParsedCommandLine parsed = parse(Verb::run, {"-j", "0", "--out", "night"});
  EXPECT_EQ(parsed.error, "--jobs: '0' is not in the range 1 to 1024");
  ASSERT_NE(parsed.verb, nullptr);
  EXPECT_EQ(parsed.verb->name, "group verb");
  EXPECT_THAT(parsed.words.at("--out"), ElementsAre("night"));
}

}  // namespace
}  // namespace vpmu::cli
