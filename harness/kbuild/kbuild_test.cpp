// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/kbuild/build.hpp"
#include "harness/testing/support.hpp"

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
