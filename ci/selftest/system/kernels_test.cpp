// SPDX-License-Identifier: GPL-2.0-or-later
// These tests open kernels in each form that users have them in. Only Debian's packages are real.
// The others hold Debian's files, repacked in each distribution's layout and under its file names.
#include "ci/selftest/system/driver.hpp"
#include "harness/lab/debian/debian.hpp"
#include "harness/lab/image/host_spec.hpp"

namespace vpmu {
namespace {

using lab::Kernel;

class Kernels : public testing::Test {
 protected:
  [[nodiscard]] fs::path tree_with_image(const fs::path& place) const {
    fs::path tree = make_scratch_folder("tree");
    write_file(tree / place, read_file(stock.image));
    return tree;
  }

  // `compress` is a command that replaces a file with its compressed form.
  void add_modules(const fs::path& tree, const Words& compress) const {
    for (const lab::Module& module : stock.modules) {
      const fs::path file = tree / modules_folder / "kernel/arch/x86/kvm" / (module.name + ".ko");
      write_file(file, module.content);
      if (!compress.empty()) output_of({compress + Words{file}});
    }
  }

  [[nodiscard]] fs::path tree_with_modules(const Words& compress) const {
    fs::path tree = make_scratch_folder("tree");
    add_modules(tree, compress);
    return tree;
  }

  [[nodiscard]] fs::path as_deb(const fs::path& tree, const std::string& name) const {
    write_file(
        tree / "DEBIAN/control",
        "Package: kernel\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n");
    output_of({{"chmod", "-R", "u=rwX,go=rX,-s", tree}});
    output_of({{"dpkg-deb", "-Zzstd", "-z1", "--build", tree, downloads / name}});
    return downloads / name;
  }

  // An RPM is a lead, two headers, which may be empty, and a compressed cpio archive.
  [[nodiscard]] fs::path as_rpm(const fs::path& tree, const std::string& name) const {
    lab::Image files;
    files.add(tree, "/");
    const fs::path payload = make_scratch_folder("rpm") / "payload";
    files.write(payload);
    output_of({{"gzip", "-1", payload}});
    const auto padded = [](std::string start, std::size_t size) {
      start.resize(size);
      return start;
    };
    const std::string header = padded("\x8e\xad\xe8\x01", 16);
    write_file(downloads / name, padded("\xed\xab\xee\xdb\x03", 96) + header + header +
                                     read_file(payload.string() + ".gz"));
    return downloads / name;
  }

  void expect_whole(const fs::path& source) const {
    SCOPED_TRACE(source);
    const Kernel found = Kernel::find(source, {}, {"kvm_amd"});
    EXPECT_TRUE(read_file(found.image) == read_file(stock.image));
    EXPECT_TRUE(std::ranges::equal(found.modules, stock.modules, {}, &lab::Module::content,
                                   &lab::Module::content));
  }

  const std::string version = lab::kernel_of_stack("debian13-or-newer");
  const Kernel stock = Kernel::find(version, {}, {"kvm_amd"});
  const fs::path debians_image = lab::fetch_package("linux-image-" + stock.release);
  const fs::path modules_folder = fs::path("lib/modules") / stock.release;
  const fs::path downloads = make_scratch_folder("downloads");
  const ScopedVariable cache{"VPMUCHECK_CACHE", make_scratch_folder("cache")};
};

TEST_F(Kernels, DebiansSplitPackagesByAnyOfThem) {
  ASSERT_THAT(stock.modules, Not(IsEmpty()));
  for (const auto& package : fs::directory_iterator(debians_image.parent_path())) {
    expect_whole(package);
  }
  fs::copy(debians_image, downloads);
  EXPECT_THAT(refusal_of([&] { Kernel::find(downloads / debians_image.filename(), {}); }),
              HasSubstr("put them all in one folder"));
}

TEST_F(Kernels, UbuntusImageAndModules) {
  const fs::path image = as_deb(tree_with_image("boot/vmlinuz-" + stock.release),
                                "linux-image-unsigned-6.8.0-45-generic_6.8.0-45.45_amd64.deb");
  EXPECT_THAT(refusal_of([&] { Kernel::find(image, {}); }), HasSubstr("holds no modules"));
  write_file(downloads / "linux-modules-6.8.0-44-generic_6.8.0-44.44_amd64.deb",
             "another kernel's");
  expect_whole(as_deb(tree_with_modules({"zstd", "-q", "--rm"}),
                      "linux-modules-6.8.0-45-generic_6.8.0-45.45_amd64.deb"));
  expect_whole(image);
}

TEST_F(Kernels, TheRpmsOfRhelAndFedora) {
  const fs::path core =
      as_rpm(tree_with_image(modules_folder / "vmlinuz"), "kernel-core-5.14.0-427.el9.x86_64.rpm");
  write_file(downloads / "kernel-debug-modules-5.14.0-427.el9.x86_64.rpm", "another kernel's");
  expect_whole(
      as_rpm(tree_with_modules({"xz", "-0"}), "kernel-modules-core-5.14.0-427.el9.x86_64.rpm"));
  expect_whole(core);
}

TEST_F(Kernels, AnInstalledOneBesideItsModules) {
  const fs::path tree = tree_with_image(modules_folder / "vmlinuz");
  add_modules(tree, {"gzip", "-1"});
  expect_whole(tree / modules_folder / "vmlinuz");
}

TEST_F(Kernels, WhatBindebPkgAndTarPkgMake) {
  const fs::path tree = tree_with_image("boot/vmlinuz-" + stock.release);
  add_modules(tree, {});
  fs::create_symlink("/home/someone/linux", tree / modules_folder / "build");
  for (const char* name : {"linux-x86.tar", "linux-x86.tar.gz", "linux-x86.tar.zst"}) {
    output_of({{"tar", "-caf", downloads / name, "boot", "lib"}, tree});
    expect_whole(downloads / name);
  }
  expect_whole(as_deb(tree, "linux-image-7.3.8_7.3.8-1_amd64.deb"));
}

}  // namespace
}  // namespace vpmu
