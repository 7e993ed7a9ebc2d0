// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/draft.hpp"

#include <fcntl.h>

#include <array>

#include "harness/base/errors.hpp"
#include "harness/base/supervisor.hpp"

namespace vpmu {
namespace {

// Renaming would replace a link, /dev/null or /dev/stdout itself.
bool can_be_renamed_to(const fs::path& destination) {
  std::error_code reported_by_open;
  const fs::file_status status = fs::symlink_status(destination, reported_by_open);
  return !fs::is_symlink(status) && !fs::is_other(status);
}

// A file can be renamed only within its file system.
fs::path place_for_draft_of(const fs::path& destination) {
  fs::path folder = fs::absolute(destination).parent_path();
  for (std::error_code absent; !fs::exists(folder, absent);) folder = folder.parent_path();
  return folder / fmt::format("{}.{}.partial", destination.filename().string(), getpid());
}

UniqueFd open_for_output(const fs::path& path, int access) {
  return UniqueFd(
      checked(open(path.c_str(), access | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "open"));
}

}  // namespace

Draft::Draft(std::optional<fs::path> destination)
    : destination_(std::move(destination)),
      is_renamed_(destination_ && can_be_renamed_to(*destination_)) {
  try {
    path_ = is_renamed_ ? place_for_draft_of(*destination_) : make_scratch_folder("draft") / "text";
    file_ = open_for_output(path_, O_RDWR);
  } catch (const std::system_error& error) {
    fail(error, is_renamed_);
  }
}

Draft::~Draft() { unlink(path_.c_str()); }

void Draft::append(std::string_view text) {
  try {
    write_all(file_.get(), text);
  } catch (const std::system_error& error) {
    fail(error, is_renamed_);
  }
}

void Draft::publish() {
  try {
    if (!destination_) return copy_to(STDOUT_FILENO);
    if (!is_renamed_) return copy_to(open_for_output(*destination_, O_WRONLY).get());
    fs::create_directories(fs::absolute(*destination_).parent_path());
    fs::rename(path_, *destination_);
  } catch (const std::system_error& error) {
    fail(error, true);
  }
}

void Draft::copy_to(int output) const {
  std::array<char, 1 << 16> block;
  checked(lseek(file_.get(), 0, SEEK_SET), "seek");
  while (const ssize_t size = checked(read(file_.get(), block.data(), block.size()), "read"))
    write_all(output, {block.data(), static_cast<std::size_t>(size)});
}

void Draft::fail(const std::system_error& error, bool at_destination) const {
  const fs::path place = at_destination ? destination_.value_or("to standard output") : path_;
  throw SetupError("cannot write {}: {}", place.string(), error.code().message());
}

}  // namespace vpmu
