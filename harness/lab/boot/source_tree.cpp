// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/source_tree.hpp"

#include <fmt/core.h>

#include <set>

#include "harness/base/cache.hpp"
#include "harness/results/journal.hpp"

namespace vpmu::lab {
namespace {

std::set<fs::directory_entry> source_files_in(const fs::path& tree) {
  std::set<fs::directory_entry> files;
  for (fs::recursive_directory_iterator file(tree); file != end(file); ++file) {
    if (file->path().filename() == ".git" ||
        (file->is_directory() && fs::exists(file->path() / journal_file_name))) {
      file.disable_recursion_pending();
    } else if (file->is_symlink() || file->is_regular_file()) {
      files.insert(*file);
    }
  }
  return files;
}

std::string key_of_source_file(const fs::path& file) {
  const bool can_run = (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return fmt::format("{} {}", content_key(read_file(file)), can_run);
}

}  // namespace

std::string key_of_source_tree(const fs::path& tree) {
  const fs::path root = fs::canonical(tree);
  const std::set<fs::directory_entry> files = source_files_in(root);
  const auto key_by = [&](const auto& key_of_file) {
    std::string listing;
    for (const fs::directory_entry& file : files) {
      listing += file.path().string().substr(root.string().size()) + '\0';
      if (file.is_symlink()) listing += fs::read_symlink(file).string() + '\0';
      if (file.is_regular_file()) listing += key_of_file(file) + '\0';
    }
    return content_key(listing);
  };

  const std::string note = "source-" + content_key(root.string());
  const std::string stamps = key_by(stamp_of);
  const auto noted = split(read_setting(note_in_cache(note)).value_or(""), ' ');
  if (noted.size() == 2 && noted.front() == stamps) return noted.back();
  std::string key = key_by(key_of_source_file);
  write_note_in_cache(note, stamps + ' ' + key);
  return key;
}

}  // namespace vpmu::lab
