// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/vm/direct/devices.hpp"

#include <cstring>

#include "harness/base/files.hpp"

namespace vpmu::direct {

bool Devices::handle_exit(unsigned vcpu, kvm_run& exit, int error) {
  const std::scoped_lock lock(mutex_);
  if (error != 0) {
    return die(CauseOfDeath::dead_qemu, fmt::format("KVM_RUN failed: {}", std::strerror(error)));
  }
  try {
    switch (exit.exit_reason) {
      case KVM_EXIT_IO: return handle_port(vcpu, exit);
      case KVM_EXIT_MMIO:
        if (exit.mmio.is_write == 0) return true;
        channel_.write_memory(
            exit.mmio.phys_addr,
            first_in<std::uint32_t>({reinterpret_cast<char*>(exit.mmio.data), exit.mmio.len}));
        return true;
      case KVM_EXIT_SHUTDOWN:
        return die(CauseOfDeath::triple_fault, "triple fault: the vCPU shut down");
      default:
        return die(CauseOfDeath::dead_qemu,
                   fmt::format("KVM gave up on the vCPU, with exit reason {}", exit.exit_reason));
    }
  } catch (const std::exception& cause) {
    return die(CauseOfDeath::garbled_reply, fmt::format("garbled reply: {}", cause.what()));
  }
}

bool Devices::handle_port(unsigned vcpu, kvm_run& exit) {
  constexpr std::size_t max_console_bytes = 1 << 20;
  char* data = reinterpret_cast<char*>(&exit) + exit.io.data_offset;
  if (exit.io.direction == KVM_EXIT_IO_IN) {
    bytes_of(channel_.read_port(exit.io.port)).copy(data, exit.io.size);
    return true;
  }
  const auto value = first_in<std::uint32_t>({data, exit.io.size});
  switch (exit.io.port) {
    case protocol::serial_port:
      if (console_.size() < max_console_bytes) console_ += *data;
      return true;
    case protocol::pvpanic_port:
      return die(CauseOfDeath::panic, "panic: " + last_lines(console_, 1));
    case protocol::vmm_port:
      calls_.push_back({vcpu, static_cast<protocol::VmmCall>(value)});
      arrived_.notify_all();
      return false;
    default:
      channel_.write_port(exit.io.port, value);
      if (!channel_.output.empty()) arrived_.notify_all();
      return true;
  }
}

bool Devices::die(CauseOfDeath cause, const std::string& verdict) {
  if (!death_) death_ = {cause, verdict};
  arrived_.notify_all();
  return false;
}

void Devices::send(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  channel_.send(bytes);
}

Devices::Arrival Devices::await(std::size_t size, Deadline deadline) {
  std::unique_lock lock(mutex_);
  const auto has_bytes = [&] { return channel_.output.size() >= size; };
  arrived_.wait_until(lock, deadline, [&] { return has_bytes() || death_ || !calls_.empty(); });
  if (has_bytes()) {
    std::string bytes = channel_.output.substr(0, size);
    channel_.output.erase(0, size);
    return bytes;
  }
  if (death_) return *death_;
  if (calls_.empty()) return Silence{};
  const Call call = calls_.front();
  calls_.pop_front();
  return call;
}

bool Devices::has_call() const {
  const std::scoped_lock lock(mutex_);
  return !calls_.empty();
}

std::string Devices::console() const {
  const std::scoped_lock lock(mutex_);
  return console_;
}

}  // namespace vpmu::direct
