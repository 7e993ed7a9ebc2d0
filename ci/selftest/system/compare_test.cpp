// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check that `compare` approves a series only on evidence, and that a refused command
// destroys no file.
#include "ci/selftest/system/stand_in_kernel.hpp"

namespace vpmu {
namespace {

// The stand-in tree builds nothing. Its Makefile installs Debian's kernel image, and the copies of
// Debian's modules that lie in the tree.
class Compare : public testing::Test {
 protected:
  void SetUp() override {
    for (const lab::Module& module : stock.modules) edit(module, "vermagic=", "vermagic=");
    write_file(tree / "Makefile", "IMAGE = " + stock.image.string() + R"(
allnoconfig:
	cp $(KCONFIG_ALLCONFIG) $(O)/.config
bzImage:
	install -D $(IMAGE) $(O)/arch/x86/boot/bzImage
modules:
	install -Dt $(O)/arch/x86/kvm *.ko
	ls *.ko | sed 's,^,arch/x86/kvm/,; s,ko$$,o,' >$(O)/modules.order
)");
    git({"init", "--quiet"});
    commit();
  }

  void git(const Words& words) const {
    output_of(
        {Words{"git", "-c", "user.name=test", "-c", "user.email=test@example.org"} + words, tree});
  }

  void commit() const {
    git({"add", "--force", "."});
    git({"commit", "--quiet", "-m", "the base"});
  }

  // Debian's modules are compressed, and these copies are not.
  [[nodiscard]] fs::path file_of(const lab::Module& module) const {
    return tree / (module.file_name.substr(0, module.file_name.find('.')) + ".ko");
  }

  void edit(const lab::Module& module, const char* text, const char* replacement) const {
    write_file(file_of(module), module_with(module.content, text, replacement));
  }

  void make_a_harmless_change() const {
    edit(*std::ranges::find(stock.modules, "kvm", &lab::Module::name), "author=Qumranet",
         "author=Patched!");
  }

  [[nodiscard]] Words command(const Words& more) const {
    return vpmucheck({"compare", "--tree", tree, "--lab-cpu", "genoa", "--jobs", "1"}) + more;
  }

  [[nodiscard]] Finished compare(const Words& more) const {
    return Finished(command(Words{"--base", "HEAD"} + more), out);
  }

  const lab::Kernel stock = stock_amd_kernel();
  const fs::path tree = make_scratch_folder("tree");
  const fs::path out = make_scratch_folder("compared");
  const Words one_test{"--not-mediated", "--filter", "Counting.Branches"};
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleMock's matchers are in CamelCase.
MATCHER(ClaimsNothing, "") {
  return arg.find("Broke: nothing") == std::string::npos &&
         arg.find("For a cover letter") == std::string::npos;
}

TEST_F(Compare, HasNoAnswerWhereEveryTestIsSkipped) {
  make_a_harmless_change();
  const Finished run = compare({"--not-mediated", "--filter", "Pebs"});
  EXPECT_THAT(run, Exited(77));
  EXPECT_THAT(run.output, AllOf(ClaimsNothing(), HasSubstr("no test got a verdict on both sides")));
}

TEST_F(Compare, HasNoAnswerWhereNoHostHasTheMode) {
  edit(stock.modules.back(), "parmtype=enable_mediated_pmu", "parmtype=enable_mediated_xxx");
  commit();
  make_a_harmless_change();
  const Finished run = compare({"--mediated", "--filter", "Counting.Branches"});
  EXPECT_THAT(run, Exited(77));
  EXPECT_THAT(run.output, AllOf(ClaimsNothing(), HasSubstr("this KVM has no mediated PMU")));
}

TEST_F(Compare, CallsAWarningWhileKvmLoadsBroken) {
  write_file(file_of(stock.modules.back()), kvm_amd_that_warns());
  const Finished run = compare(one_test);
  EXPECT_THAT(run, Exited(1));
  EXPECT_THAT(run.output, HasSubstr("Tests that it breaks: Host.BootLogIsClean."));
}

// The reproducer is corrected as soon as the base has run it, so it fails there only once.
TEST_F(Compare, NeitherCreditsNorKeepsAMishapOfTheBase) {
  make_a_harmless_change();
  const fs::path own = file_holding("rdmsr COUNTER0 expect 1\n", "mishap.txt").parent_path();
  const Words words = command(
      {"--base", "HEAD", "--not-mediated", "--tests", own, "--filter", "Own", "--out", out});
  const auto mend_after_the_base = [&](std::string_view text) {
    if (text.find("ran the base on") != std::string_view::npos)
      write_file(own / "mishap.txt", "rdmsr COUNTER0 expect 0\n");
  };
  const Outcome first = run_command({words, {}, 25min, mend_after_the_base});
  EXPECT_EQ(load_results(out / "base/genoa").count(Status::fail), 1);
  EXPECT_EQ(load_results(out / "base-again/genoa").count(Status::pass), 1);
  EXPECT_THAT(first.output, HasSubstr("Fixed: nothing."));

  write_file(own / "mishap.txt", "rdmsr COUNTER0 expect 1\n");
  EXPECT_THAT(invoke(words).output, HasSubstr("ran the base on genoa"));
}

TEST_F(Compare, LosesNothingToATypoOrToItsOwnCleanUp) {
  ASSERT_THAT(compare(one_test), Exited(77));
  const std::string summary = read_file(out / "compared.txt");
  write_file(out / "kernel/kvm-good.ko", "the user's");
  for (const Words& typo : {Words{"--base", "no-such-tag"},
                            {"--base", "HEAD", "--patch", "no-such.patch"},
                            {"--base", "HEAD", "--guest-kernel", out / "kernel/vmlinuz"}}) {
    EXPECT_THAT(Finished(command(typo), out), Exited(2));
    EXPECT_EQ(read_file(out / "compared.txt"), summary);
    EXPECT_TRUE(fs::exists(out / "kernel/vmlinuz"));
  }
  ASSERT_THAT(compare(one_test), Exited(77));
  EXPECT_EQ(read_file(out / "kernel/kvm-good.ko"), "the user's");

  // Linux's tree has a folder named kernel, and a user may have saved the summary beside it.
  write_file(tree / "compared.txt", summary);
  EXPECT_THAT(Finished(command({"--base", "HEAD"}), tree).output, HasSubstr("holds other files"));
}

}  // namespace
}  // namespace vpmu
