// SPDX-License-Identifier: GPL-2.0-or-later
// Carries what libvirt found when it probed QEMU from one lab host to the next.
//
// libvirt probes again unless QEMU and libvirt have the same change times as then, and the kernel
// is the same build. No two boots would agree on those, so the harness decides which hosts may
// share a probe, and these make it fit. libvirt's checks of the CPU and of KVM's CPUID still hold.
#pragma once

#include <string>

namespace vpmu::lab {

// Gives every file under /usr the same times in every boot. It leaves the clock wrong.
void pin_change_times();

// The file's name, a NUL and its content, or "" if libvirt has not probed.
std::string probe_of_libvirt();
void give_probe_to_libvirt(std::string probe);

}  // namespace vpmu::lab
