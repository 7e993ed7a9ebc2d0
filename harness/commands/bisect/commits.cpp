// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/commits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/commands/bisect/bisect_state.hpp"
#include "harness/lab/kbuild/git.hpp"
#include "harness/lab/kbuild/patches.hpp"

namespace vpmu::bisect {
namespace {

using kbuild::Git;
using Words = Git::Words;

// A BisectClone is a clone that borrows the user's objects. Unlike `git worktree`, it writes
// nothing into the user's repository. Its files outlive an interruption, so that the next build is
// incremental.
class BisectClone {
 public:
  BisectClone(const fs::path& tree, const fs::path& folder, const std::string& good,
              const std::string& bad)
      : folders_{folder / "linux", folder / "build"}, git_(folders_.source) {
    const fs::path records = folders_.source / ".git";
    const fs::path index = folder / "index";
    if (fs::exists(records / "index")) fs::rename(records / "index", index);
    // A git that was killed may have left locks, so the clone's .git is made anew.
    for (const fs::path& stale : {records, folder / "clone"}) fs::remove_all(stale);
    fs::create_directories(folders_.source);
    Git{folder}(
        {"clone", "--quiet", "--shared", "--no-checkout", "--", fs::absolute(tree), "clone"});
    fs::rename(folder / "clone/.git", records);
    if (fs::exists(index)) fs::rename(index, records / "index");
    git_({"bisect", "start", "--no-checkout", bad, good, "--"});
  }

  [[nodiscard]] Checkout check_out(const std::string& commit) const {
    git_({"checkout", "--quiet", "--force", "--detach", commit});
    return {commit, folders_};
  }

  // Applies the patches that the checkout lacks. If one does not apply, it returns that patch's
  // title. The next checkout removes the patches again.
  [[nodiscard]] std::optional<std::string> apply(std::span<const kbuild::Patch> patches) const {
    while (!patches.empty()) {
      const Outcome outcome =
          git_.attempt({"apply", "--index", "--whitespace=nowarn", patches.front().diff});
      const std::size_t done = outcome.status == 0 ? 1 : already_applied(patches);
      if (done == 0) return patches.front().title;
      patches = patches.subspan(done);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string next() const { return git_.commit_named("BISECT_HEAD"); }

  // The list is newest first, so its first commit is known to behave as the newer end does.
  [[nodiscard]] Words suspects() const { return list_suspects("--topo-order", {}); }

  // The commits that split the suspects most evenly come first.
  [[nodiscard]] Words suspects_that_touch(const Words& pathspecs) const {
    Words commits = list_suspects("--bisect-all", pathspecs);
    for (std::string& line : commits) line.erase(std::min(line.find(' '), line.size()));
    return commits;
  }

  [[nodiscard]] Words parents_of(const std::string& commit) const {
    return split(git_({"rev-parse", commit + "^@"}), '\n');
  }

  void mark(const std::string& commit, Side side) const {
    constexpr std::array terms{"good", "bad", "skip"};
    constexpr int only_skipped_commits_left = 2;
    const Outcome outcome =
        git_.attempt({"bisect", terms.at(static_cast<std::size_t>(side)), commit});
    if (outcome.status == 0 || outcome.status == only_skipped_commits_left) return;
    throw SetupError("git bisect cannot go on: {}{}", outcome.output, outcome.errors);
  }

  [[nodiscard]] std::string title_of(const std::string& commit) const {
    return git_.title_of(commit);
  }

 private:
  // Returns how many of the first patches the checkout already has. If a later patch rewrites the
  // lines of the first, they can only be recognised together.
  [[nodiscard]] std::size_t already_applied(std::span<const kbuild::Patch> patches) const {
    const fs::path together = make_scratch_folder("patches") / "diff";
    std::string diffs;
    for (std::size_t count = 1; count <= patches.size(); ++count) {
      diffs += read_file(patches[count - 1].diff);
      write_file(together, diffs);
      if (git_.attempt({"apply", "--reverse", "--check", together}).status == 0) return count;
    }
    return 0;
  }

  [[nodiscard]] Words list_suspects(const char* order, const Words& pathspecs) const {
    Words words{"rev-list", order, "refs/bisect/bad", "--not", "--glob=refs/bisect/good-*", "--"};
    words.insert(words.end(), pathspecs.begin(), pathspecs.end());
    return split(git_(words), '\n');
  }

  kbuild::Folders folders_;
  Git git_;
};

// A pathspec is only a guess that sets the order, so the answer is right even if the guess is
// wrong.
std::string next_to_try(const BisectClone& clone, const Words& pathspecs,
                        const std::set<std::string>& marked) {
  if (pathspecs.empty()) return clone.next();
  const Words suspects = clone.suspects();
  Words likeliest = clone.suspects_that_touch(pathspecs);
  // The newest suspect is to blame if its parents are good, so they are tried next.
  if (std::ranges::count(likeliest, suspects.front()) > 0)
    std::ranges::move(clone.parents_of(suspects.front()), std::back_inserter(likeliest));
  const auto untried = std::ranges::find_if(likeliest, [&](const std::string& commit) {
    return !marked.contains(commit) && std::count(suspects.begin() + 1, suspects.end(), commit) > 0;
  });
  return untried != likeliest.end() ? *untried : clone.next();
}

bool narrow_down(const BisectClone& clone, const Words& pathspecs, Search& search) {
  std::set<std::string> marked;
  const auto is_settled = [&](const Words& suspects) {
    return std::all_of(suspects.begin() + 1, suspects.end(),
                       [&](const std::string& commit) { return marked.contains(commit); });
  };
  while (!is_settled(clone.suspects())) {
    const std::string commit = next_to_try(clone, pathspecs, marked);
    if (!marked.insert(commit).second) throw SetupError("git bisect offers {} again", commit);
    clone.mark(commit, search.side_of(commit));
  }
  const Words suspects = clone.suspects();
  return search.conclude("commit", {suspects.rbegin(), suspects.rend()});
}

}  // namespace

bool search_history(const History& history, const Question& question, const RepeatPolicy& repeats,
                    const CheckoutTester& tester, const Search::Printer& print) {
  const Git users(history.tree);
  const std::string good = users.commit_named(history.good);
  const std::string bad = users.commit_named(history.bad);
  if (users.attempt({"merge-base", "--is-ancestor", bad, good}).status == 0) {
    throw SetupError("--good must be the older commit, but {} holds {}", history.good, history.bad);
  }
  const std::vector<kbuild::Patch> patches = kbuild::read_patches(history.patches);
  const UniqueFd lock = claim_folder(history.out);
  BisectState state(history.out / bisect_state_file_name,
                    {fmt::format("{}..{} {}", good, bad, question.key),
                     fmt::format("{}..{} {}", good, bad, question.key_of_release_0_2)});
  const fs::path folder = fs::absolute(history.out) / "vpmucheck-work";
  const BisectClone clone(history.tree, folder, good, bad);

  if (!history.pathspecs.empty() && clone.suspects_that_touch(history.pathspecs).empty())
    throw SetupError("no commit between the ends touches {}", fmt::join(history.pathspecs, " or "));

  const auto try_commit = [&](const std::string& commit, unsigned runs) {
    const Checkout checkout = clone.check_out(commit);
    if (const auto title = clone.apply(patches)) return Trial{.detail = *title + " does not apply"};
    return tester(checkout, runs);
  };
  Search search(
      [&](const std::string& commit, unsigned runs) {
        return state.find_or_try(commit + history.builds, runs, commit == good || commit == bad,
                                 [&] { return try_commit(commit, runs); });
      },
      print, [&](const std::string& commit) { return clone.title_of(commit); });
  const bool found = search.compare_ends(good, bad, clone.suspects().size(), repeats) &&
                     narrow_down(clone, history.pathspecs, search);
  state.close();
  fs::remove_all(folder);
  return found;
}

}  // namespace vpmu::bisect
