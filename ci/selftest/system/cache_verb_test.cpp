// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check the verb `cache`, and that the other verbs keep the cache within its limit.
#include "ci/selftest/system/driver.hpp"
#include "harness/base/cache.hpp"

namespace vpmu {
namespace {

class CacheVerb : public testing::Test {
 protected:
  // Creates the cache entry of `lab fetch PACKAGE`, so that the verb downloads nothing.
  [[nodiscard]] fs::path plant(const std::string& package) const {
    const std::string name = "package-" + content_key(package);
    write_file(cache / name / "file.deb", std::string(1 << 16, 'x'));
    write_manifest(cache / "manifests" / name, cache / name);
    return cache / name;
  }

  const fs::path cache = make_scratch_folder("cache");
  const ScopedVariable place{"VPMUCHECK_CACHE", cache};
};

TEST_F(CacheVerb, NeverPutsTheCacheIntoTheCurrentFolder) {
  const Outcome outcome =
      invoke(Words{"env", "HOME=", "XDG_CACHE_HOME=", "VPMUCHECK_CACHE="} + vpmucheck({"cache"}));
  EXPECT_THAT(outcome, Exited(2));
  EXPECT_THAT(outcome.output, HasSubstr("set HOME or VPMUCHECK_CACHE"));
}

TEST_F(CacheVerb, ShowsAndPrunesButSparesWhatAnotherProcessUses) {
  const fs::path idle = plant("idle");
  const fs::path used = plant("used");
  ASSERT_TRUE(is_cached(used.filename()));
  write_file(cache / "mine.txt", "");
  EXPECT_THAT(output_of({vpmucheck({"cache"})}),
              AllOf(HasSubstr(idle.filename().string() + '\n'),
                    HasSubstr(used.filename().string() + "   in use\n"),
                    HasSubstr("Neither counted nor removed: mine.txt\n"),
                    HasSubstr("its limit is 16.0 GiB")));
  EXPECT_THAT(output_of({vpmucheck({"cache", "--prune"})}), HasSubstr("Entries removed: 0."));
  for (const Words& mistake : {Words{"--to", "0"}, {"--prune", "--to", "20"}})
    EXPECT_THAT(invoke(vpmucheck(Words{"cache"} + mistake)), Exited(2));
  EXPECT_TRUE(fs::exists(idle));

  EXPECT_THAT(output_of({vpmucheck({"cache", "--prune", "--to", "0"})}),
              HasSubstr("Entries removed: 1."));
  EXPECT_FALSE(fs::exists(idle));
  EXPECT_TRUE(fs::exists(used));
  EXPECT_TRUE(fs::exists(cache / "mine.txt"));
}

TEST_F(CacheVerb, AVerbThatUsesTheCacheKeepsItsLimit) {
  const fs::path idle = plant("idle");
  const fs::path used = plant("used");
  const ScopedVariable limit("VPMUCHECK_CACHE_LIMIT", "1K");
  EXPECT_THAT(Finished(suites_on("lab-amd") + Words{"--dry-run"}), Exited(0));
  EXPECT_THAT(invoke(vpmucheck({"cache"})), Exited(0));
  EXPECT_TRUE(fs::exists(idle));

  EXPECT_EQ(output_of({vpmucheck({"lab", "fetch", "used"})}), (used / "file.deb\n").string());
  EXPECT_FALSE(fs::exists(idle));
  EXPECT_TRUE(fs::exists(used));
}

TEST_F(CacheVerb, AnEntryThatTheCommandLineNamesIsInUse) {
  const fs::path idle = plant("idle");
  const fs::path named = plant("named");
  const ScopedVariable limit("VPMUCHECK_CACHE_LIMIT", "0");
  EXPECT_THAT(invoke(lab_exec({"--kernel", named / "file.deb", "true"})).output,
              HasSubstr("is not a bzImage"));
  EXPECT_FALSE(fs::exists(idle));
  EXPECT_TRUE(fs::exists(named));
}

TEST_F(CacheVerb, AWrongLimitIsRefusedBeforeARun) {
  const ScopedVariable limit("VPMUCHECK_CACHE_LIMIT", "plenty");
  const Finished run(suites_on("lab-amd") + Words{"--dry-run"});
  EXPECT_THAT(run, Exited(2));
  EXPECT_THAT(run.output, HasSubstr("VPMUCHECK_CACHE_LIMIT takes a size"));
}

}  // namespace
}  // namespace vpmu
