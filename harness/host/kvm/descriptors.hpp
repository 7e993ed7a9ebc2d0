// SPDX-License-Identifier: GPL-2.0-or-later
// These classes hold KVM's three kinds of descriptor, with the ioctls that every architecture has.
// An architecture derives its own classes from them, which native/kvm.hpp lists.
//
// Here and in the derived classes, a failed ioctl throws std::system_error, unless the function
// returns the errno or the refusal.
#pragma once

#include <linux/kvm.h>

#include <cstdint>
#include <span>

#include "harness/base/handles.hpp"

namespace vpmu::kvm {

class SystemDescriptor {
 public:
  // Opens /dev/kvm.
  SystemDescriptor();

  [[nodiscard]] int capability(int number) const;
  [[nodiscard]] const UniqueFd& fd() const { return fd_; }

 private:
  UniqueFd fd_;
};

class VmDescriptor {
 public:
  explicit VmDescriptor(const SystemDescriptor& system);

  void send_msi(std::uint32_t address, std::uint32_t data) const;
  [[nodiscard]] const UniqueFd& fd() const { return fd_; }

 protected:
  // Enables a capability. Returns 0 or the errno.
  [[nodiscard]] int enable(std::uint32_t capability, std::uint64_t argument) const;
  // Gives the VM its only memory slot.
  void set_memory(std::uint64_t guest_address, std::span<std::uint8_t> memory) const;

 private:
  UniqueFd fd_;
};

// Each ioctl of a vCPU waits for as long as another thread is in KVM_RUN.
class VcpuDescriptor {
 public:
  explicit VcpuDescriptor(const VmDescriptor& vm, unsigned index = 0);

  // These two functions serve a pair of ioctls such as KVM_GET_MP_STATE and KVM_SET_MP_STATE.
  template <typename State>
  [[nodiscard]] State get(unsigned long request) const {
    State state{};
    read_state(request, &state);
    return state;
  }
  void set(unsigned long request, const auto& state) const { write_state(request, &state); }

  [[nodiscard]] const UniqueFd& fd() const { return fd_; }

 private:
  void read_state(unsigned long request, void* state) const;
  void write_state(unsigned long request, const void* state) const;

  UniqueFd fd_;
};

}  // namespace vpmu::kvm
