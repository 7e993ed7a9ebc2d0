// SPDX-License-Identifier: GPL-2.0-or-later
// The cache keeps what is slow to make, such as the emulator, packages and kernels. A process holds
// each entry that it has used until it ends, and no entry is evicted while a process holds it.
// cache_limit.cpp lists the names that entries may have.
#pragma once

#include <functional>
#include <string>

#include "harness/base/handles.hpp"
#include "harness/base/manifest.hpp"

namespace vpmu {

// Returns $VPMUCHECK_CACHE, or else the folder vpmucheck in the user's XDG cache folder.
fs::path cache_folder();

// This folder of the cache holds libvirt's capability caches, which describe QEMU binaries.
inline constexpr const char* libvirt_capabilities = "libvirt-capabilities";
// This folder of the cache holds the snapshots of lab hosts.
inline constexpr const char* lab_snapshots = "lab-hosts";

// Takes the cache's lock of this name, and waits if another run holds it.
UniqueFd lock_in_cache(const std::string& name);

// Returns whether cached() would find the entry intact.
bool is_cached(const std::string& name);

// Returns the cache entry `name`. If it is missing or damaged, `fill` makes it in an empty folder.
// An entry appears whole or not at all, and only one run at a time makes it.
fs::path cached(const std::string& name, const std::function<void(const fs::path&)>& fill);

// Returns an entry that its user changes in place, such as a folder of object files. The entry is
// created if it is missing.
fs::path work_folder_in_cache(const std::string& name);

// Holds an entry that was found without the functions above, and marks it as just used. Returns
// false if there is no such entry.
bool use_cache_entry(const fs::path& entry);

// A note is a short text that saves a slow look-up. Writing one never fails, but it may get lost.
fs::path note_in_cache(const std::string& name);
void write_note_in_cache(const std::string& name, const std::string& text);

// This file holds the limit within which the cache was last found to be. It is not among the notes,
// which another cache may share through a link. Whoever adds to the cache calls
// note_cache_growth(), which removes the file.
inline constexpr const char* checked_limit_file = ".vpmucheck-checked-limit";
void note_cache_growth();

// Returns whether this process has used any entry.
bool has_used_the_cache();

// Returns a file in the entry that vpmucheck did not put there. Such an entry is never removed.
std::optional<fs::path> foreign_file_in(const fs::path& entry);

// Returns whether a live process holds the entry, or is making it.
bool is_in_use(const fs::path& entry);

// Removes the entry unless it is in use, and returns whether it did.
bool evict(const fs::path& entry);

}  // namespace vpmu
