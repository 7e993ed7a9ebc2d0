// SPDX-License-Identifier: GPL-2.0-or-later
// These tests go over the whole table of options, so a new row is tested without a new test.
#include "harness/runner/plan/option_table.hpp"

#include <set>

#include "harness/base/testing/support.hpp"
#include "harness/runner/plan/option_keys.hpp"

namespace vpmu {
namespace {

using ArgumentList = std::vector<std::string>;

// Returns a word that the option accepts, and that is not its default.
std::string sample_for(const RunOption& option) {
  if (option.is_a_switch()) return "";
  if (!option.syntax.choices.empty()) return option.syntax.choices.back();
  switch (option.value) {
    case ValueKind::input_file:
    case ValueKind::program: return file_holding("one");
    case ValueKind::tests_folder: return file_holding("loop 1", "a.txt").parent_path();
    default: return "7";
  }
}

RunRequest request_with(const RunOption& option, const std::string& word) {
  RunRequest request;
  read_option(option.syntax, option.variable_in(request), word);
  return request;
}

const RunOption& option_named(std::string_view flag) {
  for (const RunOption& option : run_options()) {
    if (option.syntax.flag == flag) return option;
  }
  throw std::out_of_range(std::string(flag));
}

TEST(OptionTable, EachRowHasItsOwnFlagAndItsOwnMember) {
  std::set<std::string> flags;
  for (const RunOption& option : run_options()) {
    SCOPED_TRACE(option.syntax.flag);
    EXPECT_TRUE(flags.insert(option.syntax.flag).second);
    EXPECT_NE(option.syntax.help, "");
    EXPECT_TRUE(option.verbs.contains(Verb::run)) << "the repeat command could not have it";
    RunRequest request = request_with(option, sample_for(option));
    EXPECT_NE(option.is_a_switch(), takes_a_value(option.variable_in(request)));
    for (const RunOption& other : run_options())
      EXPECT_EQ(other.is_given_in(request), &other == &option) << other.syntax.flag;
  }
}

TEST(OptionTable, EachRowReadsWhatItWrites) {
  for (const RunOption& option : run_options()) {
    const ArgumentList words = option.words_in(request_with(option, sample_for(option)));
    ASSERT_EQ(words.size(), 1) << option.syntax.flag;
    EXPECT_EQ(option.words_in(request_with(option, words.front())), words) << option.syntax.flag;
  }
}

TEST(OptionTable, OnlyARowWithAnEffectChangesTheKeyAndTheCommands) {
  for (const RunOption& option : run_options()) {
    SCOPED_TRACE(option.syntax.flag);
    const RunRequest request = request_with(option, sample_for(option));
    const bool has_effect = option.effect != OptionEffect::none;
    EXPECT_EQ(key_of_options(request) != key_of_options({}), has_effect);
    EXPECT_EQ(!arguments_for(Verb::run, request).empty(), has_effect);
    EXPECT_EQ(repeat_command_for(request) != repeat_command_for({}),
              option.effect == OptionEffect::verdict);
    EXPECT_EQ(keys_for_resuming(request) != keys_for_resuming({}),
              has_effect && option.on_resume == OnResume::must_match);
  }
}

TEST(OptionTable, AFileIsKeyedByItsContent) {
  const auto key_of = [](const RunRequest& request) {
    return key_of_options(request) + key_of_builds(request);
  };
  const std::set file_kinds{ValueKind::input_file, ValueKind::tests_folder, ValueKind::program};
  for (const RunOption& option : run_options()) {
    if (!file_kinds.contains(option.value)) continue;
    SCOPED_TRACE(option.syntax.flag);
    const fs::path path = sample_for(option);
    const RunRequest request = request_with(option, path);
    const std::string before = key_of(request);
    if (option.value != ValueKind::program) {
      EXPECT_EQ(key_of(request_with(option, sample_for(option))), before) << "it has only moved";
    }
    write_file(option.value == ValueKind::tests_folder ? path / "a.txt" : path, "loop 2");
    EXPECT_NE(key_of(request), before);
  }
}

TEST(OptionTable, EachTargetRefusesTheRowsThatDoNothingThere) {
  for (const RunOption& option : run_options()) {
    const RunRequest request = request_with(option, sample_for(option));
    for (const char* name : {"kvm", "lab-amd", "model-intel", "self"}) {
      const Target target = target_named(name);
      EXPECT_EQ(refusal_of([&] { refuse_options_without_effect(request, target); }),
                option.targets.contains(target.kind)
                    ? "it was not refused"
                    : option.syntax.flag + " has no effect on the target " + name);
    }
  }
  EXPECT_NO_THROW(
      refuse_options_without_effect({.cpu_models = {"Host-Passthrough"}}, {TargetKind::self}));
}

TEST(OptionTable, ResultsStoreNoTextThatTheUserTyped) {
  for (const RunOption& option : run_options()) {
    SCOPED_TRACE(option.syntax.flag);
    RunRequest request = request_with(option, sample_for(option));
    RunRequest restored;
    take_stored_options(options_to_store(request), restored);
    const bool is_stored =
        option.effect == OptionEffect::verdict && is_switch_or_number(option.variable_in(request));
    EXPECT_EQ(option.words_in(restored), option.words_in(is_stored ? request : RunRequest()));
  }
}

TEST(OptionTable, ArgumentsGiveBackWhatTheUserChose) {
  const RunRequest request{
      .target = target_named("lab-intel"),
      .areas = {Area::api},
      .lab = {.modules = {"a.ko", "b.ko"}, .append = {"-x"}, .mediated = true, .noise_seed = 0},
      .settings = {.repeat = 3}};
  EXPECT_THAT(
      arguments_for(Verb::run, request),
      ElementsAre("--area", "api", "--target", "lab-intel", "--noise", "0", "--module", "a.ko",
                  "--module", "b.ko", "--append=-x", "--mediated", "--repeat", "3"));
}

// The journals of release 0.2 hold these spellings.
TEST(OptionTable, KeysForResumingKeepTheirSpelling) {
  const auto keys = keys_for_resuming({.areas = {Area::perf, Area::msr, Area::perf},
                                       .lab_cpus = {"rome", "milan"},
                                       .policy = {.required = file_holding("")}});
  EXPECT_EQ(keys.at("--area"), "msr perf");
  EXPECT_EQ(keys.at("--lab-cpu"), "rome milan");
  EXPECT_EQ(keys.at("--repeat"), "1");
  EXPECT_EQ(keys.at("--soak"), "2s");
  EXPECT_EQ(keys.at("--dedicated-host"), "off");
  EXPECT_EQ(keys.at("--connect"), "");
  EXPECT_THAT(keys.at("--require"), testing::StartsWith("a file with the hash "));
}

TEST(OptionValues, AreReadAsUsersWriteThem) {
  const auto read = [](const char* flag, const char* word) {
    const RunOption& option = option_named(flag);
    return option.words_in(request_with(option, word));
  };
  EXPECT_THAT(read("--target", "LAB-Amd"), ElementsAre("lab-amd"));
  EXPECT_THAT(read("--noise", "0x10"), ElementsAre("16"));
  EXPECT_THAT(read("--noise", ""), IsEmpty());
  EXPECT_THAT(read("--soak", "1.5 M"), ElementsAre("90s"));
  EXPECT_THAT(read("--soak", "500ms"), ElementsAre("0.5s"));
  EXPECT_THAT(read("--upstream-version", "6.12"), ElementsAre("6.12.0"));
  for (const auto& [flag, word] : std::initializer_list<std::pair<const char*, const char*>>{
           {"--target", "moon"},
           {"--noise", "-1"},
           {"--noise", "1x"},
           {"--noise", "18446744073709551616"},
           {"--jobs", "0"},
           {"--jobs", ""},
           {"--repeat", "1.5"},
           {"--soak", "soon"},
           {"--soak", "-1s"},
           {"--soak", "nan"},
           {"--soak", "9000h"},
           {"--upstream-version", "6.12-rc1"}}) {
    EXPECT_THROW(read(flag, word), std::invalid_argument) << flag << ' ' << word;
  }
}

}  // namespace
}  // namespace vpmu
