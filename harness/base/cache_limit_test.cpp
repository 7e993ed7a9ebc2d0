// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/cache_limit.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "harness/base/cache.hpp"
#include "harness/base/process.hpp"
#include "harness/base/testing/support.hpp"

namespace vpmu {
namespace {

class CacheLimit : public testing::Test {
 protected:
  static constexpr std::uintmax_t entry_bytes = 256 << 10;
  // The folders take a little room too.
  static constexpr std::uintmax_t room_for_one = entry_bytes * 3 / 2;

  // The bytes are random, because a file system may compress other data.
  static void fill(const fs::path& file) {
    fs::create_directories(file.parent_path());
    output_of({{"dd", "if=/dev/urandom", "of=" + file.string(), "bs=256K", "count=1",
                "iflag=fullblock", "conv=fsync"}});
  }

  static fs::path last_used_in(int year, const fs::path& entry) {
    output_of({{"touch", "-d", fmt::format("{}-01-01", year), entry}});
    return entry;
  }

  // Makes an entry as a run that has ended would have left it.
  static fs::path plant(const std::string& name, int year = 2001,
                        const fs::path& in = cache_folder()) {
    fill(in / name / "file");
    write_manifest(in / "manifests" / name, in / name);
    return last_used_in(year, in / name);
  }

  static std::vector<fs::path> paths_in(const CacheContents& contents) {
    std::vector<fs::path> paths;
    std::ranges::transform(contents.entries, std::back_inserter(paths), &CacheEntry::path);
    return paths;
  }

  const std::string hash = "0123456789abcdef";
  const fs::path cache = make_scratch_folder("cache");
  const ScopedVariable place{"VPMUCHECK_CACHE", cache};
};

TEST_F(CacheLimit, EntriesOfEveryKindGoInTheOrderOfTheirLastUse) {
  std::vector<fs::path> oldest_first;
  int year = 2001;
  for (const char* kind : {"package-", "base-results-", "emulator-", "built-kernel-", "kernel-",
                           "stack-debian13-", "unpacked-"}) {
    oldest_first.push_back(plant(kind + hash, year++));
  }
  oldest_first.push_back(plant("kernel-6.12.122", year++));
  for (const auto& [entry, file] :
       std::vector<std::pair<std::string, std::string>>{{"linux-build-" + hash, "/build/a.o"},
                                                        {"lab-hosts/snapshot-" + hash, ""},
                                                        {"apt-trixie", "/cache/archives/partial/a"},
                                                        {"kvm-6.12.122", "/pristine/pmu.c"},
                                                        {"lab-hosts/capabilities-" + hash, ""}}) {
    fill(cache / (entry + file));
    oldest_first.push_back(last_used_in(year++, cache / entry));
  }
  EXPECT_THAT(prune_cache(1 << 30).removed.entries, IsEmpty());

  const Pruning pruning = prune_cache(room_for_one);
  EXPECT_THAT(paths_in(survey_cache()), ElementsAre(oldest_first.back()));
  oldest_first.pop_back();
  EXPECT_EQ(paths_in(pruning.removed), oldest_first);
  EXPECT_THAT(survey_cache().others, IsEmpty());
  EXPECT_TRUE(fs::is_empty(cache / "manifests"));
  EXPECT_TRUE(fs::is_empty(cache / "locks"));
}

TEST_F(CacheLimit, AUseMakesAnEntryTheNewest) {
  const fs::path first = plant("kernel-6.1.1", 2001);
  const fs::path second = plant("kernel-6.1.2", 2002);
  cached("kernel-6.1.1", [](const fs::path&) { FAIL(); });
  EXPECT_THAT(paths_in(survey_cache()), ElementsAre(second, first));
}

TEST_F(CacheLimit, WhatAKilledRunLeftGoesEvenWithinTheLimit) {
  const fs::path left = cache / ("emulator-" + hash + ".partial");
  fill(left / "half");
  cached("package-" + hash, [&](const fs::path& into) {
    EXPECT_THAT(paths_in(prune_cache(1 << 30).removed), ElementsAre(left));
    EXPECT_THAT(paths_in(prune_cache(0).kept), ElementsAre(into));
  });
  EXPECT_FALSE(fs::exists(left));
}

TEST_F(CacheLimit, WhatIsInUseStays) {
  const fs::path found = plant("kernel-6.1.1");
  ASSERT_TRUE(is_cached("kernel-6.1.1"));
  const fs::path made = cached("package-" + hash, [](const fs::path& into) { fill(into / "a"); });
  const fs::path work = work_folder_in_cache("linux-build-" + hash);
  const fs::path named = plant("unpacked-" + hash);
  use_cache_entry_around(named / "file");
  const fs::path of_a_script = cache / "linux-6.1.1";
  for (const char* file : {"lock", "pristine/file"}) write_file(of_a_script / file, "text");
  const UniqueFd lock(open((of_a_script / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(flock(lock.get(), LOCK_EX), 0);
  const fs::path idle = plant("kernel-6.1.2");

  EXPECT_FALSE(is_in_use(idle));
  EXPECT_THAT(paths_in(prune_cache(0).removed), ElementsAre(idle));
  for (const fs::path& entry : {found, made, work, named, of_a_script})
    EXPECT_TRUE(fs::exists(entry) && is_in_use(entry)) << entry;
}

TEST_F(CacheLimit, AUsersFilesStay) {
  const std::vector<fs::path> files{
      cache / "notes.txt",          cache / "thesis.partial",
      cache / "kernel-6.1/mine",    cache / "linux-6.12.1/Makefile",
      cache / "apt-notes/mine",     cache / "lab-hosts/mine",
      plant("deployment") / "file", plant("unpacked-" + hash) / "mine"};
  for (const fs::path& file : files) write_file(file, "the user's");
  EXPECT_THAT(prune_cache(0).removed.entries, IsEmpty());

  fs::remove(cache / ("unpacked-" + hash) / "file");
  for (const std::string& name : {std::string("kernel-6.1"), "unpacked-" + hash}) {
    EXPECT_THAT(refusal_of([&] { cached(name, [](const fs::path&) {}); }),
                HasSubstr("vpmucheck did not write"));
  }
  for (const fs::path& file : files) EXPECT_EQ(try_read_file(file), "the user's") << file;
}

TEST_F(CacheLimit, NothingIsRemovedThroughALink) {
  const fs::path other = make_scratch_folder("other");
  const fs::path lent = plant("kernel-6.1.1", 2001, other);
  const fs::path snapshot = other / "lab-hosts" / ("snapshot-" + hash);
  fill(snapshot);
  for (const auto& entry : fs::directory_iterator(other))
    fs::create_symlink(entry, cache / entry.path().filename());
  const fs::path own = plant("kernel-6.1.2");
  fs::create_symlink(lent, own / "link");

  EXPECT_THAT(paths_in(prune_cache(0).removed), ElementsAre(own));
  ASSERT_TRUE(is_cached("kernel-6.1.1"));
  EXPECT_TRUE(is_in_use(lent));
  EXPECT_TRUE(matches_manifest(other / "manifests/kernel-6.1.1", lent));
  EXPECT_TRUE(fs::exists(snapshot));
}

TEST_F(CacheLimit, IsKeptAgainAfterGrowthOrAChangeOfTheLimit) {
  const fs::path oldest = plant("kernel-6.1.1", 2001);
  const fs::path newer = plant("kernel-6.1.2", 2002);
  keep_cache_within_limit();
  EXPECT_TRUE(fs::exists(oldest));

  const ScopedVariable lower(cache_limit_variable, "384K");
  keep_cache_within_limit();
  EXPECT_THAT(paths_in(survey_cache()), ElementsAre(newer));
  const fs::path added = cached("kernel-6.1.3", [](const fs::path& into) { fill(into / "a"); });
  keep_cache_within_limit();
  EXPECT_THAT(paths_in(survey_cache()), ElementsAre(added));
}

TEST(Sizes, NeedAUnit) {
  EXPECT_EQ(parse_size("0", "it"), 0);
  EXPECT_EQ(parse_size("500M", "it"), 500 << 20);
  EXPECT_EQ(parse_size("1.5 GiB", "it"), 3 << 29);
  EXPECT_EQ(parse_size("2tb", "it"), 2ULL << 40);
  for (const char* text : {"", "20", "G", "-1G", "1,5G", "20Gx", "nanG", "infG", "99999999T"})
    EXPECT_THAT(refusal_of([&] { parse_size(text, "it"); }), HasSubstr("takes a size")) << text;
}

}  // namespace
}  // namespace vpmu
