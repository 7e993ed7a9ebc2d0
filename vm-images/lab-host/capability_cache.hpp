// SPDX-License-Identifier: GPL-2.0-or-later
// These functions carry libvirt's cache of QEMU's capabilities from one lab host to the next.
//
// libvirt discards that cache unless QEMU and libvirt have the change times that it recorded, and
// the kernel is the same build. No two boots would agree on those. So the harness decides which
// hosts may share a cache, and these functions make libvirt accept it. libvirt's checks of the CPU
// and of KVM's CPU features still apply.
#pragma once

#include <string>

namespace vpmu::lab {

// Gives every file under /usr the same times in every boot. It leaves the clock wrong.
void pin_change_times();

// Returns the cache file's name, a NUL and its content, or "" if libvirt has not written the file.
std::string export_capability_cache();

// Installs what export_capability_cache() returned in an earlier boot.
void import_capability_cache(std::string cache);

}  // namespace vpmu::lab
