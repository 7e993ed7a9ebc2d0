// SPDX-License-Identifier: GPL-2.0-or-later
// This file is the x86 guest's address map. The agent reaches its devices through ports, and only
// the channel's MSI-X table is in memory.
#include "harness/base/files.hpp"
#include "harness/guest/vm/direct/devices.hpp"

namespace vpmu::direct {

bool Devices::handle_access(unsigned vcpu, kvm_run& exit) {
  if (exit.exit_reason == KVM_EXIT_MMIO) {
    if (exit.mmio.is_write == 0) return true;
    channel_.write_memory(
        exit.mmio.phys_addr,
        first_in<std::uint32_t>({reinterpret_cast<char*>(exit.mmio.data), exit.mmio.len}));
    return true;
  }
  char* data = reinterpret_cast<char*>(&exit) + exit.io.data_offset;
  if (exit.io.direction == KVM_EXIT_IO_IN) {
    bytes_of(channel_.read_port(exit.io.port)).copy(data, exit.io.size);
    return true;
  }
  const auto value = first_in<std::uint32_t>({data, exit.io.size});
  switch (exit.io.port) {
    case protocol::serial_port: return write_to_console(*data);
    case protocol::pvpanic_port:
      return die(CauseOfDeath::panic, "panic: " + last_lines(console_, 1));
    case protocol::vmm_port: return take_call({vcpu, static_cast<protocol::VmmCall>(value)});
    default:
      channel_.write_port(exit.io.port, value);
      if (!channel_.output.empty()) arrived_.notify_all();
      return true;
  }
}

}  // namespace vpmu::direct
