// SPDX-License-Identifier: GPL-2.0-or-later
// The byte stream to the harness. Only the boot CPU uses it.
//
// It is a virtio console, as a serial port would cost a VM exit for every byte.
#pragma once

#include <cstdint>

namespace vpmu::agent::channel {

void open();

// If this is false, an interrupt announces the next byte.
bool has_input();

// Sleeps until all of `size` has come.
void receive(void* data, std::uint32_t size);

// Does not wait, so `data` must stay as it is until the harness has answered.
void send(const void* data, std::uint32_t size);

}  // namespace vpmu::agent::channel
