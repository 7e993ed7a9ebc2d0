// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstring>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/wait.hpp"

namespace vpmu {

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
  const fs::path locks = cache_folder() / "locks";
  std::error_code reported_by_open;
  fs::create_directories(locks, reported_by_open);
  UniqueFd lock(open((locks / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) {
    throw SetupError("cannot write to the cache {}: {}; set VPMUCHECK_CACHE to another folder",
                     cache_folder().string(), std::strerror(errno));
  }
  const auto try_lock = [&] { return flock(lock.get(), LOCK_EX | LOCK_NB) == 0; };
  if (!try_lock()) {
    const Progress progress("waiting for another run that is making " + name);
    if (!wait_until(try_lock, after(2h))) throw Timeout("another run never finished " + name);
  }
  return lock;
}

bool is_cached(const std::string& name) {
  return matches_manifest(cache_folder() / "manifests" / name, cache_folder() / name);
}

fs::path cached(const std::string& name, const std::function<void(const fs::path&)>& fill) {
  fs::path entry = cache_folder() / name;
  if (is_cached(name)) return entry;
  const UniqueFd lock = lock_in_cache(name);
  if (is_cached(name)) return entry;
  if (fs::remove_all(entry) > 0) say(entry.string() + " was damaged, and is made again");

  const fs::path partial = entry.string() + ".partial";
  fs::remove_all(partial);
  fs::create_directory(partial);
  try {
    fill(partial);
    write_manifest(cache_folder() / "manifests" / name, partial);
  } catch (...) {
    fs::remove_all(partial);
    throw;
  }
  fs::rename(partial, entry);
  return entry;
}

}  // namespace vpmu
