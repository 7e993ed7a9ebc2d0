// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/image/kernel_packages.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "harness/base/cache.hpp"
#include "harness/lab/debian/archives.hpp"

namespace vpmu::lab {
namespace {

// A PackageName is a parsed file name. Ubuntu's
// linux-modules-6.8.0-45-generic_6.8.0-45.45_amd64.deb has the role "linux-modules-", the kernel
// "6.8.0-45-generic" and the build "_6.8.0-45.45_amd64".
struct PackageName {
  std::string role;
  std::string kernel;
  std::string build;
};

// The longer of two prefixes comes first.
constexpr std::array deb_roles{"linux-image-unsigned-",  "linux-image-",
                               "linux-binary-unsigned-", "linux-binary-",
                               "linux-modules-extra-",   "linux-modules-"};
constexpr std::array rpm_roles{"-modules-core", "-modules-extra", "-modules", "-core", ""};

// Ubuntu adds "+1" to the version of an image that it signs again. Its modules stay the same.
bool is_signed_again(const std::string& build, const std::string& original) {
  const std::size_t plus = build.rfind('+');
  const std::size_t architecture = build.rfind('_');
  return plus < architecture && architecture != std::string::npos &&
         build.substr(0, plus) + build.substr(architecture) == original;
}

std::optional<PackageName> parse_deb_name(const std::string& stem) {
  const std::size_t build = std::min(stem.find('_'), stem.size());
  for (const std::string role : deb_roles) {
    if (!stem.starts_with(role)) continue;
    return PackageName{role, stem.substr(role.size(), build - role.size()), stem.substr(build)};
  }
  return std::nullopt;
}

// An RPM's file name, such as kernel-debug-modules-core-5.14.0-427.el9.x86_64, consists of a name,
// a version and a release.
std::optional<PackageName> parse_rpm_name(const std::string& stem) {
  const std::size_t version = stem.rfind('-', stem.rfind('-') - 1);
  if (!stem.starts_with("kernel") || version == std::string::npos) return std::nullopt;
  const std::string name = stem.substr(0, version);
  const std::string role =
      *std::ranges::find_if(rpm_roles, [&](const char* suffix) { return name.ends_with(suffix); });
  return PackageName{role, name.substr(0, name.size() - role.size()) + stem.substr(version), ""};
}

std::optional<PackageName> parse_package_name(const fs::path& file) {
  if (file.extension() == ".deb") return parse_deb_name(file.stem());
  return file.extension() == ".rpm" ? parse_rpm_name(file.stem()) : std::nullopt;
}

}  // namespace

std::vector<fs::path> packages_of_same_kernel(const fs::path& package) {
  const auto given = parse_package_name(package);
  if (!given) return {package};
  std::map<std::string, fs::path> by_role;
  std::error_code unreadable;
  for (const auto& entry :
       fs::directory_iterator(fs::absolute(package).parent_path(), unreadable)) {
    const auto other = parse_package_name(entry.path());
    if (!other || other->kernel != given->kernel || other->role == given->role) continue;
    if (other->build == given->build) by_role[other->role] = entry;
    if (is_signed_again(other->build, given->build) ||
        is_signed_again(given->build, other->build)) {
      by_role.try_emplace(other->role, entry);
    }
  }
  std::vector<fs::path> packages;
  packages.reserve(by_role.size() + 1);
  for (const auto& [role, file] : by_role) packages.push_back(file);
  packages.push_back(package);
  return packages;
}

fs::path unpack_kernel_packages(const fs::path& package) {
  const std::vector<fs::path> packages = packages_of_same_kernel(package);
  std::string keys;
  for (const fs::path& file : packages) keys += content_key(read_file(file));
  return cached("kernel-" + content_key(keys), [&](const fs::path& into) {
    for (const fs::path& file : packages) unpack_package(file, into);
  });
}

}  // namespace vpmu::lab
