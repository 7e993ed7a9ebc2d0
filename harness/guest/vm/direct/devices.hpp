// SPDX-License-Identifier: GPL-2.0-or-later
// What a guest's exits reach, and where the harness waits for what comes of them.
#pragma once

#include <linux/kvm.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <variant>

#include "guest-payloads/protocol.hpp"
#include "harness/base/wait.hpp"
#include "harness/guest/vm/direct/virtio_console.hpp"
#include "harness/guest/vm/vm_died.hpp"

namespace vpmu::direct {

// Any thread may call its members.
class Devices {
 public:
  // After either of these, the vCPU is stopped.
  struct Death {
    CauseOfDeath cause;
    std::string verdict;
  };
  struct Call {
    unsigned vcpu;
    protocol::VmmCall kind;
  };
  struct Silence {};
  using Arrival = std::variant<Silence, std::string, Call, Death>;

  Devices(const GuestMemory& memory, VirtioConsole::SendMsi send_msi)
      : channel_(memory, std::move(send_msi)) {}

  // As a VcpuThread::ExitHandler.
  bool handle_exit(unsigned vcpu, kvm_run& exit, int error);

  void send(std::string_view bytes);
  // Waits for `size` bytes from the channel, or for anything else that needs the harness.
  Arrival await(std::size_t size, Deadline deadline);

  [[nodiscard]] bool has_call() const;
  [[nodiscard]] std::string console() const;

 private:
  bool handle_port(unsigned vcpu, kvm_run& exit);
  bool die(CauseOfDeath cause, const std::string& verdict);

  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  VirtioConsole channel_;
  std::string console_;
  std::deque<Call> calls_;
  std::optional<Death> death_;
};

}  // namespace vpmu::direct
