// SPDX-License-Identifier: GPL-2.0-or-later
// The few things that we ask of libarchive.
#pragma once

#include <functional>
#include <map>

#include "harness/base/files.hpp"

namespace vpmu::lab {

// Takes a path within the archive, such as "usr/bin/perf".
using FileFilter = std::function<bool(const fs::path&)>;

// Unpacks a Debian package's files into `folder`, or only the `wanted` ones. No file can land
// outside the folder, and an absolute link is made to point inside it.
void unpack_deb(const fs::path& deb, const fs::path& folder, const FileFilter& wanted = {});

// The same for a .deb, an RPM or a tar archive, with any usual compression.
void unpack_package(const fs::path& package, const fs::path& folder);

// Whether the file starts as one of those does.
bool is_package(const fs::path& file);

// The bytes of a .tar.gz that unpacks into `folder`. It names no owner.
std::string tar_gz_of(const fs::path& folder, const std::map<fs::path, std::string>& files);

// The content of a file that may or may not be compressed.
std::string read_uncompressed(const fs::path& file);

}  // namespace vpmu::lab
