// SPDX-License-Identifier: GPL-2.0-or-later
// These functions keep the cache within one size limit, by evicting the least recently used
// entries.
#pragma once

#include <chrono>

#include "harness/base/files.hpp"

namespace vpmu {

inline constexpr const char* cache_limit_variable = "VPMUCHECK_CACHE_LIMIT";

// Reads a size such as "500M" or "1.5GiB", in powers of 1024. Throws a SetupError that calls it
// `what`.
std::uintmax_t parse_size(const std::string& text, std::string_view what);
std::string size_in_words(std::uintmax_t bytes);

// Returns the limit in bytes. Throws SetupError if the variable holds no size.
std::uintmax_t cache_limit();

struct CacheEntry {
  fs::path path;
  std::string_view kind;
  std::uintmax_t bytes = 0;  // This is the space that the entry takes on the disk.
  std::chrono::system_clock::time_point last_used;
  bool is_unfinished = false;
};

struct CacheContents {
  std::vector<CacheEntry> entries;  // The least recently used entries come first.
  std::vector<fs::path> others;     // These links and files are neither counted nor removed.

  [[nodiscard]] std::uintmax_t bytes() const;
};

// Lists the contents of the cache. The survey follows no link, and changes nothing.
CacheContents survey_cache();

struct Pruning {
  CacheContents removed;
  CacheContents kept;
};

// Removes what killed runs left unfinished, and then entries until the rest fits `limit`. Entries
// that are in use or hold a user's file stay, so the rest may still be larger.
Pruning prune_cache(std::uintmax_t limit);

// Prunes the cache to its limit, unless it has not grown since it was last within that limit.
void keep_cache_within_limit();

// If `path` lies in an entry of a cache, this process holds that entry from now on.
void use_cache_entry_around(const fs::path& path);

}  // namespace vpmu
