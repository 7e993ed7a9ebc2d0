// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/wait.hpp"

namespace vpmu {
namespace {

constexpr const char* unfinished_extension = ".partial";

// A process holds an entry with a shared lock on the entry itself. The lock therefore also protects
// an entry that was reached through a link in another cache.
struct HeldEntries {
  std::mutex mutex;
  std::map<fs::path, UniqueFd> locks;
  std::atomic<bool> any_was_used = false;
};

HeldEntries& held_entries() {
  static HeldEntries held;
  return held;
}

fs::path manifest_of(const fs::path& entry) {
  return entry.parent_path() / "manifests" / entry.filename();
}

fs::path unfinished_form_of(const fs::path& entry) { return entry.string() + unfinished_extension; }

fs::path finished_form_of(fs::path entry) {
  return entry.extension() == unfinished_extension ? entry.replace_extension() : entry;
}

// Returns the file that a run locks while it makes the entry.
fs::path makers_lock_of(const fs::path& entry) {
  return cache_folder() / "locks" / finished_form_of(entry).filename();
}

UniqueFd open_to_lock(const fs::path& file) {
  return UniqueFd(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

// A lock is worthless if its file was removed between the opening and the locking.
bool is_still_at(const UniqueFd& file, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool is_locked_by_another(const UniqueFd& file, int kind) {
  return flock(file.get(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// Returns no descriptor if another run has the lock.
UniqueFd try_lock_file(const fs::path& file) {
  std::error_code reported_by_open;
  fs::create_directories(file.parent_path(), reported_by_open);
  UniqueFd lock(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) {
    throw SetupError("cannot write to the cache {}: {}; set VPMUCHECK_CACHE to another folder",
                     cache_folder().string(), std::strerror(errno));
  }
  const bool is_ours = flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && is_still_at(lock, file);
  return is_ours ? std::move(lock) : UniqueFd();
}

bool hold_entry(const fs::path& entry) {
  UniqueFd lock;
  const auto is_settled = [&] {
    lock = open_to_lock(entry);
    return !lock || (!is_locked_by_another(lock, LOCK_SH) && is_still_at(lock, entry));
  };
  if (!wait_until(is_settled, after(10min)))
    throw Timeout("another program keeps " + entry.string() + " locked");
  if (!lock) return false;
  const std::scoped_lock guard(held_entries().mutex);
  held_entries().locks[entry] = std::move(lock);
  return true;
}

// The scripts that build with planted faults lock a file inside their folders.
bool is_locked_by_a_script(const fs::path& entry) {
  return is_locked_by_another(open_to_lock(entry / "lock"), LOCK_EX);
}

void remove_unless_in_linked_folder(const fs::path& file) {
  if (!fs::is_symlink(file.parent_path())) fs::remove(file);
}

// The caller must hold the lock of makers_lock_of(). A folder is first renamed, so that a run that
// is killed here leaves only what the next one recognises as unfinished.
bool remove_unless_held(const fs::path& entry) {
  const fs::path finished = finished_form_of(entry);
  const fs::path unfinished = unfinished_form_of(finished);
  if (entry != unfinished) {
    fs::remove_all(unfinished);
    const UniqueFd lock = open_to_lock(entry);
    if (!lock || is_locked_by_another(lock, LOCK_EX) || is_locked_by_a_script(entry)) return false;
    if (!fs::is_directory(entry)) return fs::remove(entry);
    fs::rename(entry, unfinished);
  }
  if (!fs::exists(finished)) remove_unless_in_linked_folder(manifest_of(finished));
  fs::remove_all(unfinished);
  return true;
}

void require_no_foreign_file(const fs::path& entry) {
  if (const auto file = foreign_file_in(entry)) {
    throw SetupError("{} must be made again, but vpmucheck did not write {}; move that away",
                     entry.string(), file->string());
  }
}

void make_entry(const fs::path& entry, const std::function<void(const fs::path&)>& fill) {
  require_no_foreign_file(entry);
  if (fs::remove_all(entry) > 0) say(entry.string() + " was damaged, and is made again");

  const fs::path partial = unfinished_form_of(entry);
  fs::remove_all(partial);
  note_cache_growth();  // This run may be killed before it reaches the call below.
  fs::create_directory(partial);
  try {
    fill(partial);
    write_manifest(manifest_of(entry), partial);
  } catch (...) {
    fs::remove_all(partial);
    throw;
  }
  fs::rename(partial, entry);
  hold_entry(entry);
  note_cache_growth();
}

}  // namespace

// With an empty HOME, GLib's g_get_user_cache_dir() would put gigabytes into the current folder.
fs::path cache_folder() {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? std::optional(fs::absolute(value)) : std::nullopt;
  };
  if (const auto chosen = setting("VPMUCHECK_CACHE")) return *chosen;
  if (const auto caches = setting("XDG_CACHE_HOME")) return *caches / "vpmucheck";
  if (const auto home = setting("HOME")) return *home / ".cache/vpmucheck";
  throw SetupError("no folder for the cache: set HOME or VPMUCHECK_CACHE");
}

UniqueFd lock_in_cache(const std::string& name) {
  UniqueFd lock;
  const auto take = [&] {
    lock = try_lock_file(cache_folder() / "locks" / name);
    return static_cast<bool>(lock);
  };
  if (!take()) {
    const Progress progress("waiting for another run that is making " + name);
    if (!wait_until(take, after(2h))) throw Timeout("another run never finished " + name);
  }
  return lock;
}

bool is_cached(const std::string& name) {
  const fs::path entry = cache_folder() / name;
  return hold_entry(entry) && matches_manifest(manifest_of(entry), entry);
}

fs::path cached(const std::string& name, const std::function<void(const fs::path&)>& fill) {
  fs::path entry = cache_folder() / name;
  if (!is_cached(name)) {
    const UniqueFd lock = lock_in_cache(name);
    if (!is_cached(name)) make_entry(entry, fill);
  }
  use_cache_entry(entry);
  return entry;
}

fs::path work_folder_in_cache(const std::string& name) {
  fs::path entry = cache_folder() / name;
  fs::create_directories(entry);
  // Another run may evict the folder before this one holds it.
  while (!use_cache_entry(entry)) {
    if (!fs::create_directories(entry)) throw SetupError("cannot read {}", entry.string());
  }
  note_cache_growth();
  return entry;
}

bool use_cache_entry(const fs::path& entry) {
  if (!hold_entry(entry)) return false;
  held_entries().any_was_used = true;
  // A folder's last use is its mtime, because listing it changes its atime. A file's last use is
  // its atime, because a snapshot's mtime shows that the snapshot is intact.
  constexpr timespec keep{.tv_sec = 0, .tv_nsec = UTIME_OMIT};
  constexpr timespec now{.tv_sec = 0, .tv_nsec = UTIME_NOW};
  const std::array times{now, fs::is_directory(entry) ? now : keep};
  utimensat(AT_FDCWD, entry.c_str(), times.data(), 0);  // The call fails in a read-only cache.
  return true;
}

fs::path note_in_cache(const std::string& name) { return cache_folder() / "notes" / name; }

void write_note_in_cache(const std::string& name, const std::string& text) {
  try {
    write_file(note_in_cache(name), text);
  } catch (const SetupError&) {
    return;
  }
}

void note_cache_growth() {
  std::error_code read_only;
  fs::remove(cache_folder() / checked_limit_file, read_only);
}

bool has_used_the_cache() { return held_entries().any_was_used; }

std::optional<fs::path> foreign_file_in(const fs::path& entry) {
  if (fs::is_symlink(entry) || !fs::exists(entry)) return std::nullopt;
  if (fs::exists(manifest_of(entry))) return file_outside_manifest(manifest_of(entry), entry);
  // Most entries have a hash in their names. A name such as kernel-6.1 could be anybody's.
  const std::string name = entry.filename();
  const bool is_named_by_version =
      name.starts_with("kernel-") && entry.has_extension() && entry == finished_form_of(entry);
  return is_named_by_version ? std::optional(entry) : std::nullopt;
}

bool is_in_use(const fs::path& entry) {
  return is_locked_by_another(open_to_lock(makers_lock_of(entry)), LOCK_EX) ||
         is_locked_by_another(open_to_lock(entry), LOCK_EX) || is_locked_by_a_script(entry);
}

bool evict(const fs::path& entry) {
  const UniqueFd lock = try_lock_file(makers_lock_of(entry));
  if (!lock) return false;
  const bool was_removed = remove_unless_held(entry);
  remove_unless_in_linked_folder(makers_lock_of(entry));
  return was_removed;
}

}  // namespace vpmu
