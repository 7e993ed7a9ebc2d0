// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/kbuild/git.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace vpmu::kbuild {

Outcome Git::attempt(const Words& words, const fs::path& input) const {
  // Under a hook or `git bisect run`, these variables would point git at the user's repository.
  Words line{"env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "LC_ALL=C"};
  line.insert(line.end(), environment_.begin(), environment_.end());
  line.insert(line.end(), {"git", "-C", folder_, "-c", "core.hooksPath=/dev/null"});
  line.insert(line.end(), words.begin(), words.end());
  if (!input.empty()) line.insert(line.begin(), {"sh", "-c", R"(exec "$@" <"$0")", input});
  return run_command({line, {}, 30min});
}

std::string Git::operator()(const Words& words) const {
  Outcome outcome = attempt(words);
  if (outcome.status != 0) {
    throw SetupError("git {} failed in {}: {}", words.front(), folder_.string(),
                     last_lines(outcome.output, 1));
  }
  if (outcome.output.ends_with('\n')) outcome.output.pop_back();
  return outcome.output;
}

std::string Git::commit_named(const std::string& revision) const {
  (*this)({"rev-parse", "--git-dir"});
  const Outcome outcome =
      attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (outcome.status != 0) throw SetupError("{} has no commit '{}'", folder_.string(), revision);
  return last_lines(outcome.output, 1);
}

std::string Git::title_of(const std::string& commit) const {
  return without_controls(
      last_lines((*this)({"log", "-1", "--abbrev=12", "--format=%h (\"%s\")", commit}), 1));
}

}  // namespace vpmu::kbuild
