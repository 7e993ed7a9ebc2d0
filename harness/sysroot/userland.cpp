// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/sysroot/userland.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>

#include "harness/base/cache.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/version.hpp"
#include "harness/host/qemu.hpp"
#include "harness/sysroot/apt.hpp"
#include "harness/sysroot/archives.hpp"

namespace vpmu::sysroot {
namespace {

// Where the build found libvirt, and where a stack's packages put it.
constexpr std::string_view local_libvirt_prefix = VPMU_LIBVIRT_PREFIX;
constexpr std::string_view local_libvirt_libdir = VPMU_LIBVIRT_LIBDIR;
constexpr std::string_view debian_libvirt_prefix = "/usr";
constexpr std::string_view debian_libvirt_libdir = "/usr/lib/x86_64-linux-gnu";

// Every stack has these too: what the harness runs or loads in a lab host, and a shell.
constexpr std::array common_packages{"coreutils", "util-linux", "libtracefs1", "libstdc++6",
                                     "busybox-static"};

// A lab host needs little of each package, and the cache checks every file that it keeps.
constexpr std::array wanted_files{"bin/*",
                                  "usr/bin/*",
                                  "usr/sbin/libvirtd",
                                  "usr/libexec/libvirt*",
                                  "usr/lib/libvirt/*",
                                  "lib/x86_64-linux-gnu/*.so*",
                                  "usr/lib/x86_64-linux-gnu/*.so*",
                                  "usr/lib/x86_64-linux-gnu/libvirt/*/*",
                                  "usr/lib/x86_64-linux-gnu/qemu/accel-*",
                                  "usr/share/libvirt/cpu_map/*",
                                  "usr/share/qemu/*.bin",
                                  "usr/share/qemu/*.rom",
                                  "usr/share/seabios/*"};

bool is_wanted(const fs::path& file) {
  return std::ranges::any_of(wanted_files, [&](const char* glob) {
    return fnmatch(glob, file.c_str(), FNM_PATHNAME) == 0;
  });
}

// As apt-get takes them.
std::vector<std::string> packages_of(const Stack& stack) {
  std::vector<std::string> packages(common_packages.begin(), common_packages.end());
  for (const StackProgram& program : {stack.qemu, stack.libvirt, stack.perf}) {
    for (const std::string_view name : program.packages) {
      packages.push_back(
          fmt::format("{}{}{}", name, program.suite.empty() ? "" : "/", program.suite));
    }
  }
  return packages;
}

// Debian replaces a backport with the next one. A stack must not follow it unasked.
void require_named_versions(const Stack& stack, const std::map<std::string, std::string>& offered) {
  for (const StackProgram& program : {stack.qemu, stack.libvirt, stack.perf}) {
    const std::string& version = offered.at(std::string(program.packages.front()));
    const auto upstream = parse_version(version.substr(version.find(':') + 1));
    if (upstream && is_within(*upstream, program.version)) continue;
    throw SetupError(
        "the stack {} has {} {}, but Debian now offers only {}; update vpmucheck, or choose "
        "another --stack",
        stack.name, program.packages.front(), program.version, version);
  }
}

void fetch_stack(const Stack& stack, const fs::path& into) {
  const std::vector<std::string> named = packages_of(stack);
  const Apt apt{std::string(stack.release)};
  const auto offered = apt.dependencies_of(named);
  require_named_versions(stack, offered);

  // Of the dependencies, only the libraries are of use without a running Debian.
  std::vector<std::string> packages;
  for (const auto& [name, version] : offered) {
    const bool is_named = std::ranges::any_of(named, [&, &wanted = name](const std::string& word) {
      return word.substr(0, word.find('/')) == wanted;
    });
    if (is_named || name.starts_with("lib") || name == "zlib1g") {
      packages.push_back(fmt::format("{}={}", name, version));
    }
  }
  const fs::path downloads = into / "downloads";
  fs::create_directory(downloads);
  apt.fetch("download", packages, fmt::format("the stack {}", stack.name), downloads);
  for (const auto& deb : fs::directory_iterator(downloads)) unpack_deb(deb, into, is_wanted);
  fs::remove_all(downloads);
}

}  // namespace

Userland::Userland(const Stack& stack)
    : root_(stack.is_local() ? "/" : cached(cache_entry_of(stack), [&](const fs::path& into) {
        fetch_stack(stack, into);
      })) {}

std::string Userland::cache_entry_of(const Stack& stack) {
  const std::string recipe = fmt::format(
      "{} {} {} {} {} {}", stack.release, stack.qemu.version, stack.libvirt.version,
      stack.perf.version, fmt::join(packages_of(stack), " "), fmt::join(wanted_files, " "));
  return fmt::format("stack-{}-{}", stack.name, content_key(recipe));
}

bool Userland::holds(const fs::path& file) const {
  return fs::canonical(file).string().starts_with((fs::canonical(root_) / "").string());
}

std::optional<fs::path> Userland::file(const fs::path& place) const {
  fs::path here = root_ / place.relative_path();
  return access(here.c_str(), R_OK) == 0 ? std::optional(std::move(here)) : std::nullopt;
}

std::optional<fs::path> Userland::program(const std::string& name) const {
  if (is_local()) return find_program(name);
  for (const char* folder : {"/usr/bin", "/usr/sbin", "/bin"}) {
    if (auto found = file(fs::path(folder) / name)) return found;
  }
  return std::nullopt;
}

std::optional<fs::path> Userland::firmware(const std::string& name) const {
  return host::find_firmware({root_ / "usr/share/seabios", root_ / "usr/share/qemu"}, name);
}

fs::path Userland::libvirt_driver() const {
  return fs::path(is_local() ? local_libvirt_libdir : debian_libvirt_libdir) /
         "libvirt/connection-driver/libvirt_driver_qemu.so";
}

fs::path Userland::libvirt_prefix() const {
  return is_local() ? local_libvirt_prefix : debian_libvirt_prefix;
}

std::vector<std::string> Userland::cpu_models() const {
  const auto index = file(libvirt_prefix() / "share/libvirt/cpu_map/index.xml");
  pugi::xml_document document;
  if (!index || !document.load_file(index->c_str())) {
    throw SetupError("cannot read libvirt's list of CPU models");
  }
  std::vector<std::string> models;
  for (const auto& include : document.select_nodes("//arch[@name='x86']//include/@filename")) {
    pugi::xml_document part;
    part.load_file((index->parent_path() / include.attribute().value()).c_str());
    for (const auto& name : part.select_nodes("/cpus/model/@name")) {
      models.emplace_back(name.attribute().value());
    }
  }
  return models;
}

std::vector<fs::path> Userland::library_folders() const {
  return {root_ / "usr/lib/x86_64-linux-gnu", root_ / "lib/x86_64-linux-gnu"};
}

fs::path Userland::loader() const {
  for (const fs::path& folder : library_folders()) {
    if (fs::path file = folder / "ld-linux-x86-64.so.2"; fs::exists(file)) return file;
  }
  throw SetupError("{} holds no dynamic loader; remove it", root_.string());
}

}  // namespace vpmu::sysroot
