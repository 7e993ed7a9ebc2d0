// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/image/kernel_packages.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "harness/base/cache.hpp"
#include "harness/lab/debian/archives.hpp"

namespace vpmu::lab {
namespace {

// A package's file name, taken apart. Ubuntu's linux-modules-6.8.0-45-generic_6.8.0-45.45_amd64.deb
// is the part "linux-modules-" of the kernel "6.8.0-45-generic", in the build "_6.8.0-45.45_amd64".
struct PackageName {
  std::string part;
  std::string kernel;
  std::string build;
};

// The longer of two prefixes comes first.
constexpr std::array deb_parts{"linux-image-unsigned-",  "linux-image-",
                               "linux-binary-unsigned-", "linux-binary-",
                               "linux-modules-extra-",   "linux-modules-"};
constexpr std::array rpm_parts{"-modules-core", "-modules-extra", "-modules", "-core", ""};

// Ubuntu adds "+1" to the version of an image that it signs again. Its modules stay the same.
bool is_signed_again(const std::string& build, const std::string& original) {
  const std::size_t plus = build.rfind('+');
  const std::size_t architecture = build.rfind('_');
  return plus < architecture && architecture != std::string::npos &&
         build.substr(0, plus) + build.substr(architecture) == original;
}

std::optional<PackageName> parse_deb_name(const std::string& stem) {
  const std::size_t build = std::min(stem.find('_'), stem.size());
  for (const std::string part : deb_parts) {
    if (!stem.starts_with(part)) continue;
    return PackageName{part, stem.substr(part.size(), build - part.size()), stem.substr(build)};
  }
  return std::nullopt;
}

// Such as kernel-debug-modules-core-5.14.0-427.el9.x86_64: a name, a version and a release.
std::optional<PackageName> parse_rpm_name(const std::string& stem) {
  const std::size_t version = stem.rfind('-', stem.rfind('-') - 1);
  if (!stem.starts_with("kernel") || version == std::string::npos) return std::nullopt;
  const std::string name = stem.substr(0, version);
  const std::string part =
      *std::ranges::find_if(rpm_parts, [&](const char* suffix) { return name.ends_with(suffix); });
  return PackageName{part, name.substr(0, name.size() - part.size()) + stem.substr(version), ""};
}

std::optional<PackageName> parse_package_name(const fs::path& file) {
  if (file.extension() == ".deb") return parse_deb_name(file.stem());
  return file.extension() == ".rpm" ? parse_rpm_name(file.stem()) : std::nullopt;
}

}  // namespace

std::vector<fs::path> packages_of_same_kernel(const fs::path& package) {
  const auto given = parse_package_name(package);
  if (!given) return {package};
  std::map<std::string, fs::path> by_part;
  std::error_code unreadable;
  for (const auto& entry :
       fs::directory_iterator(fs::absolute(package).parent_path(), unreadable)) {
    const auto other = parse_package_name(entry.path());
    if (!other || other->kernel != given->kernel || other->part == given->part) continue;
    if (other->build == given->build) by_part[other->part] = entry;
    if (is_signed_again(other->build, given->build) ||
        is_signed_again(given->build, other->build)) {
      by_part.try_emplace(other->part, entry);
    }
  }
  std::vector<fs::path> packages;
  packages.reserve(by_part.size() + 1);
  for (const auto& [part, file] : by_part) packages.push_back(file);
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
