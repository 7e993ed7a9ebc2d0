// SPDX-License-Identifier: GPL-2.0-or-later
// What is slow to make and the same for every checkout: the emulator, packages, kernels.
#pragma once

#include <functional>
#include <string>

#include "harness/base/handles.hpp"
#include "harness/base/manifest.hpp"

namespace vpmu {

// $VPMUCHECK_CACHE, or vpmucheck in the user's cache folder.
fs::path cache_folder();

// A folder in it, for what libvirt found when it probed a QEMU.
inline constexpr const char* libvirt_probes = "libvirt-capabilities";

// Holds the cache's lock of this name, having waited for other runs.
UniqueFd lock_in_cache(const std::string& name);

// Whether cached() would find the entry whole.
bool is_cached(const std::string& name);

// The cache entry `name`. If it is missing or damaged, `fill` makes it in the empty folder given.
// An entry appears whole or not at all, and only one run at a time makes it.
fs::path cached(const std::string& name, const std::function<void(const fs::path&)>& fill);

}  // namespace vpmu
