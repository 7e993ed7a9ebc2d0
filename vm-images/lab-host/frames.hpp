// SPDX-License-Identifier: GPL-2.0-or-later
// What the lab host's init and the harness agree on.
//
// A boot has two halves. The first depends only on the kernel and the initramfs, and ends with the
// frame `ready`; a snapshot is taken there. The second begins when the harness sends the time of
// day, as a timespec. Init then unpacks the extras, and runs the command. It loads KVM in the half
// whose files hold the list of modules.
#pragma once

#include <cstdint>

namespace vpmu::lab {

// Files in the image: module paths in load order, and the working folder followed by the
// command's arguments. Each item ends with a NUL.
inline constexpr const char* module_list = "/lab/modules";
inline constexpr const char* command_file = "/lab/command";

// A command whose file is in the initramfs starts in the first half, so that the snapshot holds
// its start-up. It must then read this FIFO, which comes to its end in the second half.
inline constexpr const char* gate = "/lab/gate";

// Init relays the command's output some time after the command has written it, so a crash of the
// kernel can lose it. A command that writes a byte to the first FIFO can read a byte from the
// second once all of its earlier output has left the lab host.
inline constexpr const char* flush_requests = "/lab/flush-requests";
inline constexpr const char* flush_replies = "/lab/flush-replies";
// Beside the modules, if an earlier boot sent it.
inline constexpr const char* probe_file = "/lab/probe";

// If this is among the extras, init sends `sections` before the job, and waits for a byte.
inline constexpr const char* debugger_file = "/lab/debugger";

// Init sends frames on the second serial port: a header, then `size` bytes.
enum class FrameKind : std::uint8_t {
  heartbeat = 0xa1,  // every second once KVM is loaded, so that silence means a dead host
  output,
  errors,
  cannot_start,  // why
  exited,        // the status, in decimal
  ready,
  probe,     // a piece of what libvirt found when it probed QEMU; the last is empty
  sections,  // of each module: lines of "MODULE SECTION ADDRESS"
};

struct [[gnu::packed]] FrameHeader {
  FrameKind kind;
  std::uint16_t size;
};

}  // namespace vpmu::lab
