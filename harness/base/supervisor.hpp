// SPDX-License-Identifier: GPL-2.0-or-later
// Leaves nothing behind, however the program ends.
//
//   what the user started ── reaper ── worker, and every QEMU that libvirt daemonizes
//
// The reaper is a subreaper in a process group of its own, so it outlives a SIGKILL to the
// program or to its group. When the worker or the first process ends, it kills all that is
// left and removes the scratch folder. It also reaps at once, which libvirt needs: a zombie
// QEMU stalls it for 40 seconds.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "harness/base/files.hpp"

namespace vpmu {

// Call first thing in main, before any thread exists. Returns `work`'s result.
int supervise(const std::function<int()>& work);

// A new, empty folder of this run's. Its path is short enough to hold sockets.
fs::path make_scratch_folder(std::string_view name);

// Unique among the runs on this host, and part of every path and name that this one makes.
std::string name_of_this_run();

// Has the reaper remove an empty folder outside the scratch folder, such as a trace instance.
void remove_folder_at_the_end(const fs::path& folder);

// Has the reaper then add a line to a file of the kernel's, such as one that removes a kprobe.
void append_at_the_end(const fs::path& file, const std::string& line);

// Withdraws such a line.
void append_nothing_at_the_end(const std::string& line) noexcept;

// The wait status of a process that the reaper has reaped.
std::optional<int> orphan_status(pid_t pid);

}  // namespace vpmu
