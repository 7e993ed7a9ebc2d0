// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/vm/direct/x86/virtio_console.hpp"

#include <atomic>

#include "guest-payloads/protocol.hpp"

namespace vpmu::direct {
namespace {

constexpr std::uint16_t config_address_port = 0xcf8;
constexpr std::uint16_t config_data_port = 0xcfc;

namespace config {
constexpr std::uint32_t identity = 0x00;
constexpr std::uint32_t io_bar = 0x10;
constexpr std::uint32_t msix_bar = 0x14;
constexpr std::uint32_t first_capability = 0x34;
constexpr std::uint32_t msix_capability = 0x40;
}  // namespace config

// These registers are offsets from the I/O BAR.
constexpr std::uint32_t queue_page = 8;
constexpr std::uint32_t queue_size = 12;
constexpr std::uint32_t queue_select = 14;
constexpr std::uint32_t queue_notify = 16;

// With so short a queue, the used ring begins on its second page.
constexpr std::uint64_t queue_length = 16;
constexpr std::uint64_t page_size = 4096;

// A guest that floods the channel loses whatever it sends beyond this limit.
constexpr std::size_t max_output_bytes = 1 << 20;

}  // namespace

std::optional<std::uint32_t> VirtioConsole::config_offset() const {
  if (config_address_ >> 8 != (1U << 23 | protocol::channel_pci_slot << 3)) return std::nullopt;
  return config_address_ & 0xfc;
}

std::uint32_t VirtioConsole::read_port(std::uint16_t port) const {
  constexpr std::uint32_t virtio_console = 0x1003'1af4;
  constexpr std::uint32_t msix = 0x11;
  if (port == io_base_ + queue_size) return queue_length;
  if (port != config_data_port || !config_offset()) return ~0U;
  switch (*config_offset()) {
    case config::identity: return virtio_console;
    case config::first_capability: return config::msix_capability;
    case config::msix_capability: return msix;
    default: return 0;
  }
}

void VirtioConsole::write_port(std::uint16_t port, std::uint32_t value) {
  if (port == config_address_port) config_address_ = value;
  if (port == config_data_port && config_offset() == config::io_bar) io_base_ = value;
  if (port == config_data_port && config_offset() == config::msix_bar) msix_table_ = value;
  if (port == io_base_ + queue_select) selected_queue_ = value;
  if (port == io_base_ + queue_page) queues_.at(selected_queue_) = {value * page_size};
  if (port == io_base_ + queue_notify) move_bytes();
}

void VirtioConsole::write_memory(std::uint64_t address, std::uint32_t value) {
  if (address == msix_table_) msi_address_ = value;
  if (address == msix_table_ + 8) msi_data_ = value;
}

void VirtioConsole::send(std::string_view bytes) {
  input_ += bytes;
  move_bytes();
}

// Each ring has 16 bits of flags, 16 of a count, and then its entries.
bool VirtioConsole::use_buffer(Virtqueue& queue,
                               const std::function<std::size_t(const QueueBuffer&)>& use) {
  const std::uint64_t available = queue.address + queue_length * sizeof(QueueBuffer);
  const std::uint64_t used = queue.address + page_size;
  if (queue.address == 0 || memory_.read<std::uint16_t>(available + 2) == queue.used) return false;
  const std::uint64_t slot = queue.used % queue_length;
  const std::uint32_t index = memory_.read<std::uint16_t>(available + 4 + 2 * slot);
  const auto size = static_cast<std::uint32_t>(
      use(memory_.read<QueueBuffer>(queue.address + index * sizeof(QueueBuffer))));
  memory_.write(used + 4 + 8 * slot, bytes_of(std::array{index, size}));
  std::atomic_thread_fence(std::memory_order_release);
  memory_.write(used + 2, bytes_of(++queue.used));
  return true;
}

void VirtioConsole::move_bytes() {
  const auto drain = [this](const QueueBuffer& buffer) {
    if (output.size() < max_output_bytes) output += memory_.read(buffer.address, buffer.size);
    return 0UL;
  };
  const auto fill = [this](const QueueBuffer& buffer) {
    const std::string part = input_.substr(0, buffer.size);
    memory_.write(buffer.address, part);
    input_.erase(0, part.size());
    return part.size();
  };
  while (use_buffer(queues_[1], drain)) {
  }
  if (!input_.empty() && use_buffer(queues_[0], fill)) send_msi_(msi_address_, msi_data_);
}

}  // namespace vpmu::direct
