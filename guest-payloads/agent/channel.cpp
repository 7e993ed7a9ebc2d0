// SPDX-License-Identifier: GPL-2.0-or-later
// This is a legacy virtio-pci driver (virtio 1.1, sections 2.6.2 and 4.1.4.8) for one console port.
#include "guest-payloads/agent/channel.hpp"

#include <array>

#include "guest-payloads/agent/console.hpp"
#include "guest-payloads/agent/x86.hpp"

namespace vpmu::agent::channel {
namespace {

// Not every firmware assigns BARs, so the agent does.
constexpr std::uint16_t io_base = 0xe000;
constexpr std::uint32_t msix_table = 0xe000'0000;

namespace port {
constexpr std::uint16_t queue_page = io_base + 8;
constexpr std::uint16_t queue_size = io_base + 12;
constexpr std::uint16_t queue_select = io_base + 14;
constexpr std::uint16_t queue_notify = io_base + 16;
constexpr std::uint16_t status = io_base + 18;
constexpr std::uint16_t queue_vector = io_base + 22;
}  // namespace port

enum class Direction : std::uint16_t { receive, transmit };

// The device chooses a legacy queue's length, and that sets where its three parts lie.
class DriverQueue {
 public:
  void attach(Direction direction) {
    direction_ = direction;
    out(port::queue_select, direction);
    length_ = in<std::uint16_t>(port::queue_size);
    if (length_ == 0 || length_ > max_length) panic("unexpected virtio queue size");
    if (direction == Direction::receive) out<std::uint16_t>(port::queue_vector, 0);
    out(port::queue_page, static_cast<std::uint32_t>(address_of(&memory_) / page_size));
  }

  void offer(const void* data, std::uint32_t size) {
    constexpr std::uint16_t device_writes = 2;
    const auto slot = static_cast<std::uint16_t>(offered_ % length_);
    const std::uint16_t flags = direction_ == Direction::receive ? device_writes : 0;
    at<Descriptor>(address_of(&memory_))[slot] = {address_of(data), size, flags, 0};
    at<std::uint16_t>(available() + sizeof(RingHeader))[slot] = slot;
    __atomic_store_n(&at<RingHeader>(available())->count, ++offered_, __ATOMIC_SEQ_CST);
    out(port::queue_notify, direction_);
  }

  [[nodiscard]] bool all_used() const {
    return __atomic_load_n(&at<RingHeader>(used())->count, __ATOMIC_ACQUIRE) == offered_;
  }

  [[nodiscard]] std::uint32_t last_used_size() const {
    return at<Used>(used() + sizeof(RingHeader))[(offered_ + length_ - 1U) % length_].size;
  }

 private:
  static constexpr std::uint16_t max_length = 1024;
  static constexpr std::uint64_t page_size = 4096;
  struct Descriptor {
    std::uint64_t address;
    std::uint32_t size;
    std::uint16_t flags, next;
  };
  struct RingHeader {
    std::uint16_t flags, count;
  };
  struct Used {
    std::uint32_t descriptor, size;
  };

  [[nodiscard]] std::uint64_t available() const {
    return address_of(&memory_) + length_ * sizeof(Descriptor);
  }
  [[nodiscard]] std::uint64_t used() const {
    const std::uint64_t end =
        available() + sizeof(RingHeader) + (length_ + 1U) * sizeof(std::uint16_t);
    return (end + page_size - 1) / page_size * page_size;
  }

  // The device reads and writes this memory in place. Eight pages hold the longest queue.
  alignas(page_size) std::array<std::uint8_t, 8 * page_size> memory_;
  std::uint16_t length_;
  std::uint16_t offered_;
  Direction direction_;
};

DriverQueue receive_queue;
DriverQueue transmit_queue;
std::array<std::uint8_t, 4096> input;
std::uint32_t input_taken;

constexpr std::uint16_t pci_data_port = 0xcfc;

std::uint16_t select_config(std::uint32_t offset) {
  out<std::uint32_t>(0xcf8, 1U << 31 | protocol::channel_pci_slot << 11 | offset);
  return pci_data_port;
}

std::uint32_t read_config(std::uint32_t offset) { return in<std::uint32_t>(select_config(offset)); }
void write_config(std::uint32_t offset, std::uint32_t value) { out(select_config(offset), value); }

void enable_device() {
  constexpr std::uint32_t virtio_console = 0x1003'1af4;
  constexpr std::uint32_t io_memory_and_bus_master = 0x7;
  if (read_config(0x00) != virtio_console) panic("no virtio console");
  write_config(0x10, io_base);
  write_config(0x14, msix_table);
  write_config(0x04, io_memory_and_bus_master);
}

void route_interrupt_to_boot_cpu() {
  constexpr std::uint32_t msix_capability = 0x11;
  constexpr std::uint32_t msix_enable = 1U << 31;
  std::uint32_t capability = read_config(0x34) & 0xff;
  while ((read_config(capability) & 0xff) != msix_capability) {
    capability = (read_config(capability) >> 8) & 0xff;
    if (capability == 0) panic("the virtio console lacks MSI-X");
  }
  write_config(capability, msix_enable);
  auto* entry = at<volatile std::uint32_t>(msix_table);
  entry[0] = apic::base;
  entry[2] = apic::wake_vector;
  entry[3] = 0;  // This unmasks the entry.
}

}  // namespace

void open() {
  constexpr std::uint8_t driver_found = 0x3;
  constexpr std::uint8_t driver_ready = 0x7;
  enable_device();
  route_interrupt_to_boot_cpu();
  out(port::status, driver_found);
  receive_queue.attach(Direction::receive);
  transmit_queue.attach(Direction::transmit);
  out(port::status, driver_ready);
  receive_queue.offer(input.data(), input.size());
}

bool has_input() { return receive_queue.all_used(); }

void receive(void* data, std::uint32_t size) {
  auto* next = static_cast<std::uint8_t*>(data);
  while (size > 0) {
    while (!has_input()) sleep_until_interrupt();
    const std::uint32_t left = receive_queue.last_used_size() - input_taken;
    const std::uint32_t part = left < size ? left : size;
    copy_bytes(next, &input[input_taken], part);
    next += part;
    size -= part;
    input_taken += part;
    if (part == left) {
      input_taken = 0;
      receive_queue.offer(input.data(), input.size());
    }
  }
}

void send(const void* data, std::uint32_t size) { transmit_queue.offer(data, size); }

}  // namespace vpmu::agent::channel
