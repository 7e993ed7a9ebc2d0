// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/image/image.hpp"

#include "harness/base/process.hpp"
#include "harness/base/testing/support.hpp"
#include "harness/lab/debian/apt.hpp"
#include "harness/lab/debian/archives.hpp"
#include "harness/lab/debian/debian.hpp"
#include "harness/lab/image/kernel.hpp"
#include "harness/lab/image/kernel_packages.hpp"

namespace vpmu::lab {
namespace {

// The image has one sector of set-up code, and 4 KiB of kernel.
std::string bzimage() {
  std::string bytes(2 * 512 + 4096, '\0');
  bytes[0x1f1] = 1;
  bytes[0x1f5] = 1;
  bytes.replace(0x202, 4, "HdrS");
  bytes[0x20f] = 1;
  return bytes.replace(0x300, 15, "6.99.1 (nobody)");
}

TEST(Kernels, AreFoundInAFileOrAFolder) {
  const fs::path image = file_holding(bzimage(), "boot/vmlinuz-6.99.1");
  EXPECT_EQ(Kernel::find(image, {}).release, "6.99.1");
  EXPECT_EQ(Kernel::find(image.parent_path().parent_path(), {}).image, image);
  write_file(image.parent_path() / "vmlinuz-other", bzimage());
  EXPECT_THAT(refusal_of([&] { Kernel::find(image.parent_path(), {}); }),
              HasSubstr("holds 2 kernels"));
}

TEST(Kernels, HaveAKeyThatFollowsTheirContentAndNotTheirPath) {
  const fs::path image = file_holding(bzimage(), "vmlinuz");
  const std::string key = content_key_of_kernel(image);
  EXPECT_EQ(content_key_of_kernel(image.parent_path()), key);
  EXPECT_EQ(content_key_of_kernel(file_holding(bzimage())), key);
  write_file(image, bzimage() + "more");
  EXPECT_NE(content_key_of_kernel(image), key);
}

// The module here is damaged, so a refusal shows that it was taken.
TEST(Kernels, ABuildTreesLeftoverModulesAreIgnored) {
  const auto takes_module = [](const char* file, const char* content, bool module_is_newer) {
    const fs::path tree = make_scratch_folder("tree");
    const fs::path module = tree / "arch/x86/kvm/kvm-amd.ko";
    write_file(tree / "arch/x86/boot/bzImage", bzimage());
    write_file(module, "");
    write_file(tree / file, content);
    fs::last_write_time(module, fs::last_write_time(module) + (module_is_newer ? 1h : -1h));
    return refusal_of([&] { Kernel::find(tree, {}, {"kvm_amd"}); }).ends_with("is damaged");
  };
  EXPECT_TRUE(takes_module("modules.order", "arch/x86/kvm/kvm-amd.o\n", false));
  EXPECT_TRUE(takes_module("modules.order", "arch/x86/kvm/kvm.o\n", true));
  EXPECT_FALSE(takes_module("modules.order", "arch/x86/kvm/kvm.o\n", false));
  EXPECT_FALSE(takes_module("modules.builtin", "kernel/arch/x86/kvm/kvm-amd.ko\n", false));
  EXPECT_FALSE(takes_module(".config", "# CONFIG_MODULES is not set\n", false));
}

TEST(Kernels, DamageIsNamed) {
  const ScopedVariable cache("VPMUCHECK_CACHE", make_scratch_folder("cache"));
  const auto refusal = [](const std::string& content) {
    return refusal_of([&] { Kernel::find(file_holding(content), {}); });
  };
  EXPECT_THAT(refusal(""), HasSubstr("is not a bzImage, a .deb, an RPM"));
  EXPECT_THAT(refusal(bzimage().substr(0, 2000)), HasSubstr("cut short"));
  EXPECT_THAT(refusal("!<arch>\nand no more"), HasSubstr("cannot unpack"));
}

TEST(Modules, DamageIsNamed) {
  for (const char* content : {"", "text", "\177ELF"}) {
    EXPECT_THAT(refusal_of([&] { Module::read(file_holding(content)); }),
                HasSubstr("is not a kernel module"));
  }
}

TEST(Images, HoldFoldersFirstAndTheLaterOfTwoEntries) {
  Image image;
  image.add_text("/a/b/file", "earlier");
  image.add(file_holding("later"), "/a/b/file");
  const fs::path file = make_scratch_folder("image") / "cpio";
  image.write(file);
  const std::string cpio = read_uncompressed(file);
  EXPECT_THAT(cpio, AllOf(HasSubstr("later"), Not(HasSubstr("earlier"))));
  EXPECT_LT(cpio.find(std::string("a/b\0", 4)), cpio.find("a/b/file"));
}

TEST(Images, WithoutABaseHoldWhatDiffersFromIt) {
  Image base;
  base.add_text("/same", "text");
  base.add_text("/changed", "before");
  Image whole = base;
  whole.add_text("/changed", "after");
  whole.add_link("/new/link", "/same");
  const Image rest = whole.without(base);
  EXPECT_FALSE(rest.has("/same"));
  for (const char* place : {"/changed", "/new", "/new/link"}) EXPECT_TRUE(rest.has(place)) << place;
}

TEST(Images, GetAnotherStampWithAnyChange) {
  const fs::path file = file_holding("before");
  Image image;
  image.add(file, "/file");
  std::set stamps{image.stamp(), image.stamp()};
  ASSERT_EQ(stamps.size(), 1);

  const auto time = fs::last_write_time(file);
  write_file(file, "after!");
  fs::last_write_time(file, time);
  EXPECT_TRUE(stamps.insert(image.stamp()).second);
  for (const char* content : {"one", "two"}) {
    image.add_text("/other", content);
    EXPECT_TRUE(stamps.insert(image.stamp()).second);
    image.add_link("/other", content);
    EXPECT_TRUE(stamps.insert(image.stamp()).second);
  }
}

TEST(Mirrors, AreTheMachinesOwnAndNoThirdPartys) {
  const std::string sources = sources_on_same_mirrors(
      "http://vendor.example/ trixie\nhttp://mirror.example/d/ trixie\n"
      "http://mirror.example/d/ trixie-updates\nhttp://mirror.example/s/ trixie-security\n",
      "trixie", "bookworm");
  EXPECT_THAT(sources, AllOf(HasSubstr("http://mirror.example/d/ bookworm-backports main"),
                             HasSubstr("http://mirror.example/s/ bookworm-security main"),
                             Not(HasSubstr("vendor"))));
  EXPECT_THAT(refusal_of([] { sources_on_same_mirrors("", "trixie", "bookworm"); }),
              HasSubstr("no mirror"));
  EXPECT_THAT(sources_on_mirror("http://mirror.example/debian/", "trixie"),
              AllOf(HasSubstr("/debian trixie-backports main"),
                    HasSubstr("/debian-security trixie-security main")));
}

TEST(KernelPackages, ComeOnlyFromTheSameBuild) {
  const fs::path image = file_holding("", "linux-image-6.8.0-45-generic_6.8.0-45.45+1_amd64.deb");
  const auto modules = [&](const std::string& build) {
    fs::path file = image.parent_path() / ("linux-modules-6.8.0-45-generic_" + build + ".deb");
    write_file(file, "");
    return file;
  };
  for (const char* other : {"6.8.0-45.44_amd64", "6.8.0-45.45_arm64"}) modules(other);
  EXPECT_THAT(packages_of_same_kernel(image), ElementsAre(image));
  const fs::path own = modules("6.8.0-45.45_amd64");
  EXPECT_THAT(packages_of_same_kernel(image), ElementsAre(own, image));
}

// These records are shortened from the output of `apt-cache show`.
constexpr std::string_view package_records = R"(Package: linux-image-6.12.43+deb13-cloud-amd64
Version: 6.12.43-1
Depends: kmod, linux-base (>= 4.12~)

Package: linux-image-6.1.0-47-cloud-amd64
Version: 6.1.170-3

Package: linux-image-6.12-cloud-amd64
Version: 6.12.50-1
Depends: linux-image-6.12.43+deb13-cloud-amd64 (= 6.12.43-1)

Package: linux-image-7.1.2+deb13-cloud-amd64
Version: 7.1.2-1~bpo13+1
Depends: linux-binary-7.1.2+deb13-cloud-amd64 (= 7.1.2-1), linux-modules-7.1.2+deb13-cloud-amd64

Package: linux-binary-7.1.2+deb13-cloud-amd64
Version: 7.1.2-1~bpo13+1

Package: linux-image-7.3.8+deb13-cloud-amd64
Version: 7.3.8-1~bpo13+1
Depends: linux-binary-7.3.8+deb13-cloud-amd64 (= 7.3.8-1), linux-modules-7.3.8+deb13-cloud-amd64

Package: linux-binary-7.3.8+deb13-cloud-amd64
Version: 7.3.8-1~bpo13+1

Package: linux-modules-7.3.8+deb13-cloud-amd64
Version: 7.3.8-1~bpo13+1
)";

TEST(DebianKernels, AreChosenByVersionAndOnlyIfWhole) {
  const auto kernels = kernels_in_records(package_records, "trixie");
  const auto chosen = [&](std::string_view version) {
    const auto kernel = choose_kernel(kernels, version);
    return kernel ? kernel->package : "none";
  };
  EXPECT_EQ(chosen("6.1"), "linux-image-6.1.0-47-cloud-amd64");
  EXPECT_EQ(chosen("6.1.170"), "linux-image-6.1.0-47-cloud-amd64");
  EXPECT_EQ(chosen("6.12"), "linux-image-6.12.43+deb13-cloud-amd64");
  EXPECT_EQ(chosen("7.3"), "linux-image-7.3.8+deb13-cloud-amd64");
  EXPECT_EQ(chosen("7.1"), "none");  // Its modules have left the archive.
  EXPECT_EQ(chosen("6.12.4"), "none");
  EXPECT_EQ(chosen("6.1.170-or-newer"), "linux-image-6.1.0-47-cloud-amd64");
  EXPECT_EQ(chosen("6.12.4-or-newer"), "linux-image-6.12.43+deb13-cloud-amd64");
  EXPECT_EQ(chosen("6.12.44-or-newer"), "linux-image-7.3.8+deb13-cloud-amd64");
  EXPECT_EQ(chosen("7.3.9-or-newer"), "none");
}

}  // namespace
}  // namespace vpmu::lab
