// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/process.hpp"
#include "harness/base/testing/support.hpp"
#include "harness/lab/kbuild/build.hpp"
#include "harness/lab/kbuild/patches.hpp"
#include "harness/lab/kbuild/toolchain.hpp"

namespace vpmu::kbuild {
namespace {

TEST(Configurations, ALineIsLostIfKconfigGaveItAnotherValue) {
  const std::string made = "CONFIG_A=y\nCONFIG_B=m\n# CONFIG_C is not set\nCONFIG_S=\"x y\"\n";
  EXPECT_THAT(
      lines_lost("CONFIG_A=y \nCONFIG_C=n\n# CONFIG_D is not set\nCONFIG_S=\"x y\"\n# a remark",
                 made),
      IsEmpty());
  EXPECT_THAT(lines_lost("# CONFIG_A is not set\nCONFIG_B=y\nCONFIG_C=y\nCONFIG_TYPO=y", made),
              ElementsAre("CONFIG_A=n", "CONFIG_B=y", "CONFIG_C=y", "CONFIG_TYPO=y"));
}

TEST(Configurations, AFragmentMayComeFromWindowsAndMustHoldOnlySettings) {
  EXPECT_EQ(read_fragments({file_holding("\xef\xbb\xbf# why\r\n\r\nCONFIG_A=y\r\n")}),
            "\n# why\n\nCONFIG_A=y\n");
  for (const char* line : {"config_a=y", " CONFIG_A=y", "CONFIG_A"})
    EXPECT_THAT(refusal_of([&] { read_fragments({file_holding(line)}); }),
                HasSubstr("is not a line such as"));
}

struct Builds : testing::Test {
  Builds() {
    write_file(folders.source / "Makefile", R"(allnoconfig:
	grep -v DROPPED $(KCONFIG_ALLCONFIG) >$(O)/.config
bzImage modules:
	echo $@ $(EXTRA) >>$(O)/made && $(STATUS)
STATUS = true
.NOTPARALLEL:
)");
  }
  Folders folders{make_scratch_folder("source"), make_scratch_folder("objects")};
  fs::path log = folders.objects / "log";
};

TEST_F(Builds, TakeVariablesAndMakeModulesIfThereAreAny) {
  EXPECT_EQ(build({.variables = {"EXTRA=one"}}, folders, "", log), std::nullopt);
  EXPECT_EQ(build({.kvm_as_modules = true}, folders, "", log), std::nullopt);
  EXPECT_EQ(read_file(folders.objects / "made"), "bzImage one\nbzImage\nmodules\n");
}

TEST_F(Builds, LeaveNoModuleOrImageOfAnEarlierBuild) {
  const std::array stale{"arch/x86/kvm/kvm-amd.ko", "arch/x86/boot/bzImage"};
  for (const char* file : stale) write_file(folders.objects / file, "");
  write_file(folders.objects / "arch/x86/kvm/pmu.o", "");
  EXPECT_EQ(build({}, folders, "", log), std::nullopt);
  for (const char* file : stale) EXPECT_FALSE(fs::exists(folders.objects / file)) << file;
  EXPECT_TRUE(fs::exists(folders.objects / "arch/x86/kvm/pmu.o"));
}

TEST_F(Builds, StartAnewWithOtherTools) {
  for (const char* linker : {"LD=true", "LD=false", "LD=false"})
    EXPECT_EQ(build({.variables = {linker}}, folders, "", log), std::nullopt);
  EXPECT_EQ(read_file(folders.objects / "made"), "bzImage\nbzImage\n");
}

TEST(Toolchains, HaveTheCompilerThatTheMakefileChooses) {
  EXPECT_EQ(Toolchain({"CROSS_COMPILE=x86_64-linux-"}).compiler(), "x86_64-linux-gcc");
  EXPECT_EQ(Toolchain({"LLVM=-19"}).compiler(), "clang-19");
  EXPECT_EQ(Toolchain({"LLVM=/opt/bin/"}).compiler(), "/opt/bin/clang");
  const ScopedVariable llvm("LLVM", "1");
  EXPECT_EQ(Toolchain({"V=1"}).compiler(), "clang");
  EXPECT_EQ(Toolchain({"LLVM="}).compiler(), "gcc");
  EXPECT_EQ(Toolchain({"CC=gcc-14"}).compiler(), "gcc-14");
}

TEST(Patches, KeepTheIdentityThatStoredSearchesKnow) {
  const std::string diff = "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n";
  EXPECT_EQ(identity_of_patches(file_holding("Subject: a\r\n\r\n" + diff)),
            "Subject: a\n\n" + diff);
  const std::string encoded =
      "Content-Transfer-Encoding: base64\n\n" + output_of({{"base64", file_holding(diff)}});
  EXPECT_EQ(identity_of_patches(file_holding(encoded)), encoded + diff);
}

TEST_F(Builds, SayWhyThereIsNoKernel) {
  EXPECT_THAT(build({.users_lines = "CONFIG_DROPPED=y"}, folders, "", log).value_or(""),
              HasSubstr("Kconfig dropped CONFIG_DROPPED=y"));
  EXPECT_FALSE(fs::exists(folders.objects / "made"));
  EXPECT_THAT(build({.variables = {"STATUS=false"}}, folders, "", log).value_or(""),
              HasSubstr("does not build"));
  EXPECT_THAT(read_file(log), HasSubstr("Error 1"));
}

}  // namespace
}  // namespace vpmu::kbuild
