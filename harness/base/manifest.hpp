// SPDX-License-Identifier: GPL-2.0-or-later
// A manifest lists the files in a folder with their hashes, so that damage can be detected later.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu {

// Returns "sha256:" followed by the digest in hex.
std::string sha256_of(std::string_view content);

// Returns a short hash of `content`, for use in cache keys and file names.
std::string content_key(std::string_view content);

// Returns a text that changes whenever the file is written or replaced, even if its mtime is reset.
std::string stamp_of(const fs::path& file);

void write_manifest(const fs::path& manifest, const fs::path& folder);

// Only a file that was written after the manifest is read again. Added files do no harm.
bool matches_manifest(const fs::path& manifest, const fs::path& folder);

// Returns a file that was added to the folder after its manifest. Returns nothing if the manifest
// is damaged.
std::optional<fs::path> file_outside_manifest(const fs::path& manifest, const fs::path& folder);

}  // namespace vpmu
