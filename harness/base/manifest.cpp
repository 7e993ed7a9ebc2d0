// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/manifest.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <array>
#include <sstream>

#include "harness/base/errors.hpp"

namespace vpmu {
namespace {

// A manifest has a line for each file, with its size, key and path, and then this one.
constexpr std::string_view last_line = "end";

std::string hex_digest(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string sha256_of(std::string_view content) { return "sha256:" + hex_digest(content); }

std::string content_key(std::string_view content) { return hex_digest(content).substr(0, 16); }

std::string stamp_of(const fs::path& file) {
  struct stat info{};
  checked(stat(file.c_str(), &info), file.string());
  return fmt::format("{}:{}:{}:{}.{}", info.st_dev, info.st_ino, info.st_size, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

void write_manifest(const fs::path& manifest, const fs::path& folder) {
  std::ostringstream text;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    text << entry.file_size() << ' ' << content_key(read_file(entry)) << ' '
         << entry.path().lexically_relative(folder) << '\n';
  }
  text << last_line << '\n';
  write_file(manifest, text.str());
}

bool matches_manifest(const fs::path& manifest, const fs::path& folder) {
  std::error_code absent;
  const auto written = fs::last_write_time(manifest, absent);
  std::istringstream text(try_read_file(manifest).value_or(""));
  std::string key;
  fs::path name;
  for (std::uintmax_t size = 0; text >> size >> key >> name;) {
    const fs::path file = folder / name;
    if (fs::file_size(file, absent) != size) return false;
    if (fs::last_write_time(file) >= written && content_key(read_file(file)) != key) return false;
  }
  text.clear();
  return text >> key && key == last_line && fs::is_directory(folder, absent);
}

}  // namespace vpmu
