// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/foreign_files.hpp"

#include <algorithm>
#include <fstream>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"

namespace vpmu {
namespace {

// Names such as /dev/stdout may lead to a regular file, which the user's shell has opened for us.
bool has_content_to_lose(const fs::path& file) {
  const std::string path = fs::absolute(file).lexically_normal();
  const bool is_a_descriptor =
      path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  std::error_code absent;
  return !is_a_descriptor && fs::is_regular_file(file, absent) && !fs::is_empty(file, absent);
}

}  // namespace

void move_to_backup(const fs::path& file) {
  fs::path backup;
  for (unsigned number = 1; backup.empty() || fs::exists(fs::symlink_status(backup)); ++number)
    backup = fmt::format("{}.~{}~", file.string(), number);
  std::error_code error;
  fs::rename(file, backup, error);
  if (error) throw SetupError("cannot move {} out of the way: {}", file.string(), error.message());
  say(fmt::format("kept the earlier {} as {}", file.string(), backup.filename().string()));
}

bool has_mark(const fs::path& file, std::string_view mark, std::size_t max_offset) {
  std::string start(max_offset + mark.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(mark) != std::string::npos;
}

void spare_unless_marked(const fs::path& file, std::string_view mark, std::size_t max_offset) {
  if (has_content_to_lose(file) && !has_mark(file, mark, max_offset)) move_to_backup(file);
}

void spare_unless_equal(const fs::path& file, std::string_view content) {
  if (has_content_to_lose(file) &&
      (fs::file_size(file) != content.size() || try_read_file(file) != content))
    move_to_backup(file);
}

void refuse_to_replace(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code absent;
  if (!fs::is_regular_file(output, absent) && !fs::is_directory(output, absent)) return;
  for (const fs::path& input : inputs) {
    for (fs::path place = fs::canonical(input, absent); place.has_relative_path();
         place = place.parent_path()) {
      if (!fs::equivalent(place, output, absent)) continue;
      throw SetupError("writing {} would destroy the input {}; choose another place for the output",
                       output.string(), input.string());
    }
  }
}

}  // namespace vpmu
