// SPDX-License-Identifier: GPL-2.0-or-later
// These functions read and write packages and archives with libarchive.
#pragma once

#include <functional>
#include <map>

#include "harness/base/files.hpp"

namespace vpmu::lab {

// A filter receives a path within the archive, such as "usr/bin/perf".
using FileFilter = std::function<bool(const fs::path&)>;

// Unpacks a Debian package's files into `folder`, or only the `wanted` ones. No file can land
// outside the folder, and an absolute link is made to point inside it.
void unpack_deb(const fs::path& deb, const fs::path& folder, const FileFilter& wanted = {});

// Unpacks a .deb, an RPM or a tar archive with any usual compression, as unpack_deb() does.
void unpack_package(const fs::path& package, const fs::path& folder);

// Returns whether the file starts like a .deb, an RPM or a tar archive.
bool is_package(const fs::path& file);

// Returns the bytes of a .tar.gz that unpacks into `folder`. The archive names no owner.
std::string tar_gz_of(const fs::path& folder, const std::map<fs::path, std::string>& files);

// Returns a file's content, which is decompressed if necessary.
std::string read_uncompressed(const fs::path& file);

}  // namespace vpmu::lab
