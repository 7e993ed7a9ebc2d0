// SPDX-License-Identifier: GPL-2.0-or-later
// Runs the manual's commands, as they stand there.
#include <regex>

#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

struct Example {
  fs::path page;
  std::string line;
  std::vector<std::string> shown_output{};

  [[nodiscard]] bool is_marked() const {
    return line.ends_with("# never run") || line.ends_with("# not run in CI");
  }
};

// A command is an indented line that starts with a program, or with a prompt if its output follows.
std::vector<Example> examples() {
  std::set<fs::path> pages{source_file("README.md")};
  for (const auto& entry : fs::recursive_directory_iterator(source_file("docs"))) {
    if (entry.path().extension() == ".md") pages.insert(entry);
  }
  const std::regex command(
      R"( {4,}(?:\$ )?((?:(?:build/)?vpmucheck(?:-probe)?|ci/\S+|\(cd|sudo|git|chromium|mkdir|tar|scp|ssh|jq)(?: .*)?))");
  std::vector<Example> found;
  for (const fs::path& page : pages) {
    std::string text = read_file(page);
    for (std::size_t at = 0; (at = text.find("\\\n")) != std::string::npos;) text.erase(at, 2);
    bool is_after_a_prompt = false;
    for (const std::string& line : split(text, '\n')) {
      std::smatch match;
      if (!line.starts_with("    ")) {
        is_after_a_prompt = false;
      } else if (std::regex_match(line, match, command)) {
        found.push_back({page, match[1]});
        is_after_a_prompt = line.starts_with("    $ ");
      } else if (is_after_a_prompt) {
        found.back().shown_output.push_back(line);
      }
    }
  }
  return found;
}

// A checkout's folders, and the files of a user's that the examples name.
fs::path make_workplace() {
  fs::path place = make_scratch_folder("manual");
  fs::create_directory_symlink(built(""), place / "build");
  for (const char* folder : {"ci", "reports"})
    fs::create_directory_symlink(source_file(folder), place / folder);
  fs::copy(source_file("docs"), place / "docs", fs::copy_options::recursive);
  for (const char* folder : {"last-night", "tonight", "host-a", "host-b"})
    fs::copy(source_file("reports/published/emulated/genoa-7.3"), place / folder);
  write_file(place / "my-tests/mine.txt", "rdmsr COUNTER0 expect 0\n");
  write_file(place / "my-list.txt", "Own.mine\n");
  write_file(place / "tests/run.sh", "true\n");
  return place;
}

// A whole run takes minutes, which other tests spend. Here it is only planned, or cut to one test.
std::string shortened(std::string line) {
  line = std::regex_replace(line, std::regex(" +# .*|^ci/build && "), "");
  line = std::regex_replace(line, std::regex("^ci/run-suites"), "vpmucheck run");
  // It builds the checkout that it is called in, and the workplace is none.
  if (line == "ci/build") return source_file(line);
  line =
      std::regex_replace(line, std::regex("^chromium"), "$& --no-sandbox --user-data-dir=profile");
  if (line.find("vpmucheck run") != std::string::npos) return line + " --dry-run";
  return line.find("vpmucheck bug-report") == std::string::npos
             ? line
             : line + " --filter GuestPerf.CountsBranches";
}

bool depends_on_this_machine(const Example& example) {
  return std::regex_search(example.line, std::regex("probe|doctor|bug-report"));
}

// The manual replays the reproducers of faults, and asks about hosts whose migration is broken.
bool has_the_right_status(const Example& example, const Outcome& run) {
  if (depends_on_this_machine(example))
    return run.status == 0 || run.status == 1 || run.status == 77;
  for (const auto& [word, answer] :
       {std::pair{"vpmucheck replay", "WRONG"}, {"--migrate", "No: "}}) {
    if (example.line.find(word) != std::string::npos)
      return run.status == 1 && run.output.find(answer) != std::string::npos;
  }
  return run.status == 0;
}

void expect_the_shown_output(const Example& example, const Outcome& run) {
  if (depends_on_this_machine(example)) return;
  const std::regex depends_on_the_cache("fetching|, stack ");
  for (const std::string& line : example.shown_output) {
    if (std::regex_search(line, depends_on_the_cache)) continue;
    EXPECT_THAT(in_one_line(run.output), HasSubstr(in_one_line(line))) << example.page;
  }
}

TEST(Manual, EveryCommandRunsOrSaysThatNoneDoes) {
  const fs::path place = make_workplace();
  std::size_t ran = 0;
  for (const Example& example : examples()) {
    if (example.is_marked() || example.line.starts_with("ci/run-tests")) continue;
    const Outcome run = invoke({"bash", "-c", R"(cd "$0" && PATH=$0/build:$PATH && eval "$1")",
                                place, shortened(example.line)});
    EXPECT_TRUE(has_the_right_status(example, run))
        << example.page << ": " << example.line << " exited with " << run.status << '\n'
        << run.output;
    expect_the_shown_output(example, run);
    ++ran;
  }
  EXPECT_GT(ran, 20);
}

TEST(Manual, ACommandThatIsNotRunStillHasItsVerbAndOptions) {
  const std::regex ours(R"(^(?:build/)?vpmucheck ((?:lab |bisect )?[a-z-]+)(.*))");
  for (const Example& example : examples()) {
    std::smatch match;
    if (!example.is_marked() || !std::regex_match(example.line, match, ours)) continue;
    const std::string help = output_of({vpmucheck(split(match.str(1), ' ') + Words{"--help"})});
    for (const std::string& word : split(match.str(2), ' ')) {
      if (!word.starts_with("--")) continue;
      EXPECT_THAT(help, HasSubstr(word + ' ')) << example.page << ": " << example.line;
    }
  }
}

}  // namespace
}  // namespace vpmu
