// SPDX-License-Identifier: GPL-2.0-or-later
// The supervisor makes sure that no process or scratch file is left, however the program ends.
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

// main() must call this function before any thread exists. Returns the result of `work`.
int supervise(const std::function<int()>& work);

// Creates an empty folder that is removed when the run ends. Its path is short enough to hold
// sockets.
fs::path make_scratch_folder(std::string_view name);

// Returns a name that is unique among the runs on this host. Every path and name that this run
// creates contains it.
std::string name_of_this_run();

// Tells the reaper to remove an empty folder outside the scratch folder, such as a trace instance.
void remove_folder_at_the_end(const fs::path& folder);

// Tells the reaper to append a line to a kernel file afterwards, for example to remove a kprobe.
void append_at_the_end(const fs::path& file, const std::string& line);

// Withdraws a line that was given to append_at_the_end().
void append_nothing_at_the_end(const std::string& line) noexcept;

// Returns the wait status of a process that the reaper has reaped.
std::optional<int> orphan_status(pid_t pid);

}  // namespace vpmu
