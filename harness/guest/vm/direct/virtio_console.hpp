// SPDX-License-Identifier: GPL-2.0-or-later
// As much of a legacy virtio-pci console as the agent's driver uses (virtio 1.1, 2.6.2
// and 4.1.4.8).
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "harness/guest/vm/direct/guest_memory.hpp"

namespace vpmu::direct {

// It has no lock of its own.
class VirtioConsole {
 public:
  using SendMsi = std::function<void(std::uint32_t address, std::uint32_t data)>;
  VirtioConsole(const GuestMemory& memory, SendMsi send_msi)
      : memory_(memory), send_msi_(std::move(send_msi)) {}

  // Accesses to other devices are ignored, and read as all ones.
  [[nodiscard]] std::uint32_t read_port(std::uint16_t port) const;
  void write_port(std::uint16_t port, std::uint32_t value);
  void write_memory(std::uint64_t address, std::uint32_t value);

  void send(std::string_view bytes);

  // What the guest has sent, and nobody has taken.
  std::string output;

 private:
  struct Queue {
    std::uint64_t address = 0;
    std::uint16_t used = 0;
  };
  struct Buffer {
    std::uint64_t address;
    std::uint32_t size;
    std::uint16_t flags, next;
  };

  [[nodiscard]] std::optional<std::uint32_t> config_offset() const;
  // Gives the next buffer to `use`, which returns how much it wrote. Returns false if none waits.
  bool use_buffer(Queue& queue, const std::function<std::size_t(const Buffer&)>& use);
  void move_bytes();

  const GuestMemory& memory_;
  SendMsi send_msi_;
  std::string input_;
  std::uint32_t config_address_ = 0;
  std::uint32_t io_base_ = 0;
  std::uint32_t msix_table_ = 0;
  std::uint32_t msi_address_ = 0;
  std::uint32_t msi_data_ = 0;
  std::array<Queue, 2> queues_{};  // to the guest, and from it
  std::uint32_t selected_queue_ = 0;
};

}  // namespace vpmu::direct
