// SPDX-License-Identifier: GPL-2.0-or-later
#include <csignal>
#include <future>
#include <thread>

#include "harness/base/cache.hpp"
#include "harness/base/process.hpp"
#include "harness/base/sorting.hpp"
#include "harness/base/testing/support.hpp"
#include "harness/base/text.hpp"
#include "harness/base/version.hpp"

namespace vpmu {
namespace {

TEST(Files, WritingMakesFoldersAndLeavesNothingElse) {
  const fs::path folder = make_scratch_folder("test") / "a b";
  write_file(folder / "file", "old");
  write_file(folder / "file", std::string("new\0", 4));
  EXPECT_EQ(read_file(folder / "file"), std::string("new\0", 4));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST(Files, RefusalsNameTheFileAndTheCause) {
  EXPECT_EQ(refusal_of([] { require_file("/no/such", "kernel"); }),
            "cannot read the kernel /no/such: No such file or directory");
  EXPECT_EQ(refusal_of([] { require_file("/", "kernel"); }), "the kernel / is not a file");
  EXPECT_THAT(refusal_of([] { write_file(file_holding("") / "below", ""); }),
              HasSubstr("Not a directory"));
}

TEST(Files, SplitsAndTails) {
  EXPECT_THAT(split(":a::b:", ':'), ElementsAre("a", "b"));
  EXPECT_EQ(last_lines("1\n2\n\n3\n", 2), "2\n3");
  EXPECT_EQ(last_lines("", 1), "");
}

TEST(Sorting, KeepsTheOrderOfEqualItems) {
  std::vector<std::string> words{"ccc", "b", "aaa", "a"};
  sort_stably(words, [](const auto& one, const auto& other) { return one.size() < other.size(); });
  EXPECT_THAT(words, ElementsAre("b", "a", "ccc", "aaa"));
}

TEST(Versions, CompareByNumber) {
  EXPECT_LT(parse_version("6.9"), parse_version("6.12.43+deb12-cloud"));
  EXPECT_EQ(to_text(parse_version("7.2-rc1").value()), "7.2.0");
  EXPECT_FALSE(parse_version("v6"));
}

TEST(Versions, OfADebianKernelHaveItsStableLevel) {
  EXPECT_EQ(to_text(kernel_version("6.1.0-47-cloud-amd64", "#1 SMP Debian 6.1.170-3 (2026)")),
            "6.1.170");
  EXPECT_EQ(to_text(kernel_version("6.18.0-rc3+", "#7 SMP PREEMPT")), "6.18.0");
}

TEST(Programs, AreFoundInThePathOrByTheirOwn) {
  const fs::path program = file_holding("", "a-program");
  const ScopedVariable path("PATH", program.parent_path());
  EXPECT_EQ(find_program("a-program"), std::nullopt);
  fs::permissions(program, fs::perms::owner_all);
  EXPECT_EQ(find_program("a-program"), program);
  EXPECT_EQ(find_program(fs::relative(program)), program);
  EXPECT_EQ(find_program(program.parent_path()), std::nullopt);
  EXPECT_TRUE(find_program("ldconfig")) << "the sbin folders are searched too";
}

TEST(Programs, AreNotFoundInTheCurrentFolderThroughAnEmptyElementOfThePath) {
  const fs::path program = file_holding("", "a-program");
  fs::permissions(program, fs::perms::owner_all);
  const ScopedVariable path("PATH", "/usr/bin:");
  const fs::path folder = fs::current_path();
  fs::current_path(program.parent_path());
  const std::optional<fs::path> found = find_program("a-program");
  fs::current_path(folder);
  EXPECT_EQ(found, std::nullopt);
}

TEST(Processes, GetTheirOwnEnvironment) {
  const ScopedVariable kept("KEPT", "1");
  const ScopedVariable changed("CHANGED", "1");
  const ScopedVariable gone("GONE", "1");
  EXPECT_EQ(output_of({.arguments = {"sh", "-c", "echo $KEPT $CHANGED ${GONE-unset}"},
                       .environment = {{"CHANGED", "2"}, {"GONE", std::nullopt}}}),
            "1 2 unset\n");
}

TEST(Processes, CanKeepStderrApart) {
  Command command{{"sh", "-c", "seq 100000 >&2; echo out; exit 1"}};
  EXPECT_EQ(run_command(command).last_line(), "out");
  command.errors = Stderr::apart;
  EXPECT_EQ(run_command(command).output, "out\n");
  EXPECT_EQ(refusal_of([&] { output_of(command); }), "sh failed with status 1: 100000");
}

TEST(Processes, ArgumentsStayText) {
  EXPECT_EQ(output_of({{"printf", "%s", "$HOME; `id` *"}}), "$HOME; `id` *");
}

TEST(Processes, StatusIsAsAShellGivesIt) {
  EXPECT_EQ(run_command({{"sh", "-c", "exit 3"}}).status, 3);
  EXPECT_EQ(run_command({{"sh", "-c", "kill -KILL $$"}}).status, 128 + SIGKILL);
  EXPECT_THAT(refusal_of([] { run_command({{"/no/such"}}); }), HasSubstr("cannot run /no/such"));
}

TEST(Processes, OneThatOverstaysIsKilled) {
  pid_t pid = 0;
  const Command command{
      {"sh", "-c", "echo $$; exec sleep 600"}, {}, 1s, [&](std::string_view text) {
        pid = std::stoi(std::string(text));
      }};
  EXPECT_THROW(run_command(command), Timeout);
  ASSERT_GT(pid, 0);
  EXPECT_EQ(process_status(pid, "State"), "");
}

TEST(Supervisor, KeepsTheStatusOfAnOrphan) {
  const pid_t orphan = std::stoi(output_of({{"sh", "-c", "sleep 600 >&- 2>&- & echo $!"}}));
  kill(orphan, SIGTERM);
  ASSERT_TRUE(wait_until([&] { return orphan_status(orphan).has_value(); }, after(60s)));
  EXPECT_EQ(shell_status(orphan_status(orphan).value()), 128 + SIGTERM);
}

TEST(Waits, EndAtTheirDeadline) {
  EXPECT_FALSE(wait_until([] { return false; }, after(10ms)));
  std::promise<void> release;
  EXPECT_THROW(call_within(10ms, "it", [gate = release.get_future().share()] { gate.wait(); }),
               Timeout);
  release.set_value();
  EXPECT_THROW(call_within(60s, "it", [] { throw std::range_error(""); }), std::range_error);
}

struct Cache : testing::Test {
  ScopedVariable place{"VPMUCHECK_CACHE", make_scratch_folder("cache")};
};

TEST_F(Cache, AFailedFillLeavesNoEntry) {
  const auto fail_halfway = [](const fs::path& into) {
    write_file(into / "half", "");
    throw SetupError("no");
  };
  EXPECT_THROW(cached("entry", fail_halfway), SetupError);
  EXPECT_TRUE(fs::is_empty(cached("entry", [](const fs::path&) {})));
}

TEST_F(Cache, WhatAKilledRunLeftIsDiscarded) {
  write_file(cache_folder() / "entry.partial/half", "");
  EXPECT_TRUE(fs::is_empty(cached("entry", [](const fs::path&) {})));
}

TEST(Files, ALinkIsWrittenThroughAndNotReplaced) {
  const fs::path file = file_holding("old");
  const fs::path link = file.parent_path() / "link";
  fs::create_symlink(file, link);
  write_file(link, "new");
  EXPECT_EQ(read_file(file), "new");
}

TEST_F(Cache, DamageIsMendedAndNothingElseIsMadeAgain) {
  int fills = 0;
  const auto use = [&] {
    return cached("entry",
                  [&](const fs::path& into) {
                    ++fills;
                    write_file(into / "in a folder/file", "whole");
                  }) /
           "in a folder/file";
  };
  const fs::path file = use();
  const std::vector<std::function<void()>> harms{
      [&] { fs::resize_file(file, 2); }, [&] { write_file(file, "WHOLE"); },
      [&] { fs::remove(file); }, [&] { fs::remove_all(cache_folder() / "entry"); },
      [&] { write_file(cache_folder() / "manifests/entry", ""); }};
  for (const auto& harm : harms) {
    const int before = fills;
    harm();
    EXPECT_EQ(read_file(use()), "whole");
    EXPECT_EQ(use(), file);
    EXPECT_EQ(fills, before + 1);
  }
}

TEST_F(Cache, TwoUsersFillItOnce) {
  std::atomic<int> fills = 0;
  const auto use = [&] {
    return cached("entry", [&](const fs::path&) {
      ++fills;
      std::this_thread::sleep_for(50ms);
    });
  };
  auto other = std::async(std::launch::async, use);
  const fs::path own = use();
  EXPECT_EQ(other.get(), own);
  EXPECT_EQ(fills, 1);
}

TEST(Text, ControlsGoAndOtherLettersStay) {
  EXPECT_EQ(without_controls("a\x1b[\xc2\x9b\r\n\xc3\x9b\xc2\xb5"), "a [  \n\xc3\x9b\xc2\xb5");
  EXPECT_EQ(on_one_line("a\nb"), "a b");
  EXPECT_EQ(made_visible("a\xe2\x80\x8b"), "a\\u200b");
  EXPECT_EQ(as_valid_utf8("\xc2\xb5\xff"), "\xc2\xb5\xef\xbf\xbd");
}

TEST(ShellCommands, GiveAShellTheSameWords) {
  const std::vector<std::string> words{"printf",         "%s|", "plain/path.c", "",
                                       "it's $(true) *", "a\nb"};
  EXPECT_EQ(output_of({{"sh", "-c", as_shell_command(words)}}),
            "plain/path.c||it's $(true) *|a\nb|");
  EXPECT_EQ(words_of_shell_command(as_shell_command(words)), words);
  EXPECT_EQ(as_shell_command({"--a=b", "c d"}), "--a=b 'c d'");
}

}  // namespace
}  // namespace vpmu
