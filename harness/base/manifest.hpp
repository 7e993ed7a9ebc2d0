// SPDX-License-Identifier: GPL-2.0-or-later
// A record of the files in a folder, to tell later whether any was damaged.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu {

// "sha256:" and the digest in hex.
std::string sha256_of(std::string_view content);

// A short name for `content`.
std::string content_key(std::string_view content);

// Changes whenever the file is written or replaced, even if its old time is put back.
std::string stamp_of(const fs::path& file);

void write_manifest(const fs::path& manifest, const fs::path& folder);

// Only a file that was written after the manifest is read again. Added files do no harm.
bool matches_manifest(const fs::path& manifest, const fs::path& folder);

// A file that was added to the folder after its manifest. A damaged manifest cannot show any.
std::optional<fs::path> file_outside_manifest(const fs::path& manifest, const fs::path& folder);

}  // namespace vpmu
