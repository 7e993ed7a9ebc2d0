// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/manifest.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <array>
#include <map>
#include <sstream>

#include "harness/base/errors.hpp"

namespace vpmu {
namespace {

// A manifest has a line for each file, with its size, key and path, and then this last line.
constexpr std::string_view last_line = "end";

std::string hex_digest(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

struct ListedFile {
  std::uintmax_t size = 0;
  std::string key;
};

// Returns the files by their paths, or nothing if the manifest is missing or cut short.
std::optional<std::map<fs::path, ListedFile>> read_manifest(const fs::path& manifest) {
  std::istringstream text(try_read_file(manifest).value_or(""));
  std::map<fs::path, ListedFile> files;
  fs::path name;
  for (ListedFile file; text >> file.size >> file.key >> name;) files[name] = file;
  text.clear();
  std::string word;
  if (text >> word && word == last_line) return files;
  return std::nullopt;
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
  const auto files = read_manifest(manifest);
  if (!files) return false;
  for (const auto& [name, listed] : *files) {
    const fs::path file = folder / name;
    if (fs::file_size(file, absent) != listed.size) return false;
    if (fs::last_write_time(file) >= written && content_key(read_file(file)) != listed.key)
      return false;
  }
  return fs::is_directory(folder, absent);
}

std::optional<fs::path> file_outside_manifest(const fs::path& manifest, const fs::path& folder) {
  const auto files = read_manifest(manifest);
  if (!files || !fs::is_directory(folder)) return std::nullopt;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    if (!files->contains(entry.path().lexically_relative(folder))) return entry.path();
  }
  return std::nullopt;
}

}  // namespace vpmu
