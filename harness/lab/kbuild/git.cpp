// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/kbuild/git.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace vpmu::kbuild {

Outcome Git::attempt(const Words& words, const fs::path& input) const {
  EnvironmentChanges environment = environment_;
  environment.emplace("LC_ALL", "C");
  // Under a hook or `git bisect run`, these variables would point git at the user's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
    environment.emplace(name, std::nullopt);
  Words line{"git", "-C", folder_, "-c", "core.hooksPath=/dev/null"};
  line.insert(line.end(), words.begin(), words.end());
  if (!input.empty()) line.insert(line.begin(), {"sh", "-c", R"(exec "$@" <"$0")", input});
  return run_command(
      {.arguments = line, .limit = 30min, .environment = environment, .errors = Stderr::apart});
}

std::string Git::operator()(const Words& words) const {
  Outcome outcome = attempt(words);
  if (outcome.status != 0) {
    throw SetupError("git {} failed in {}: {}", words.front(), folder_.string(),
                     outcome.last_line());
  }
  if (outcome.output.ends_with('\n')) outcome.output.pop_back();
  return outcome.output;
}

std::string Git::commit_named(const std::string& revision) const {
  (*this)({"rev-parse", "--git-dir"});
  const Outcome outcome =
      attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (outcome.status != 0) throw SetupError("{} has no commit '{}'", folder_.string(), revision);
  return outcome.output.substr(0, outcome.output.find('\n'));
}

std::string Git::title_of(const std::string& commit) const {
  return without_controls(
      last_lines((*this)({"log", "-1", "--abbrev=12", "--format=%h (\"%s\")", commit}), 1));
}

}  // namespace vpmu::kbuild
