// SPDX-License-Identifier: GPL-2.0-or-later
// Debian's packages and kernels, fetched once into the cache.
#pragma once

#include "harness/base/files.hpp"
#include "harness/base/version.hpp"

namespace vpmu::lab {

// The .deb file for "NAME" or "NAME=VERSION", from the oldest release that has it. A kernel's
// metapackage stands for the kernel that it depends on. If Debian has split that kernel into
// several packages, the others lie beside the file.
fs::path fetch_package(const std::string& package);

// The folder that holds the files of all these packages.
fs::path unpacked_packages(const std::vector<std::string>& packages);

// Unpacks the source of `package` in the empty `folder`, and returns its root.
fs::path fetch_source(const std::string& package, const std::string& release,
                      const fs::path& folder);

// A cloud kernel whose packages are all in the archive.
struct DebianKernel {
  Version version;
  std::string package;
  std::string release;  // Debian's codename
  std::string package_version;
};

// Oldest first, and one for each version.
std::vector<DebianKernel> debian_kernels();

// Those among the records that `apt-cache show` printed, with a record for each of their packages.
std::vector<DebianKernel> kernels_in_records(std::string_view records, const std::string& release);

// `version` is such as "6.12.111", or "7.3" for the newest of that series. If Debian lacks the
// version in "7.3.8-or-newer", that stands for the newest of the nearest series that has a newer
// one.
std::optional<DebianKernel> choose_kernel(const std::vector<DebianKernel>& kernels,
                                          std::string_view version);

// The same among all that Debian offers. Throws SetupError if there is none.
DebianKernel offered_kernel(const std::string& version);

// Unpacks that kernel's packages in `folder`.
void unpack_kernel(const std::string& version, const fs::path& folder);

// Unpacks that kernel's source in the new `folder`, and returns its root.
fs::path fetch_linux_source(const std::string& version, const fs::path& folder);

}  // namespace vpmu::lab
