// SPDX-License-Identifier: GPL-2.0-or-later
// The ioctls of one vCPU. Each waits for as long as another thread is in KVM_RUN.
#pragma once

#include <sys/ioctl.h>

#include "harness/base/errors.hpp"
#include "harness/host/kvm/vm_fd.hpp"

namespace vpmu::kvm {

class VcpuFd {
 public:
  explicit VcpuFd(const VmFd& vm, unsigned index = 0);

  // Returns 0 or errno.
  [[nodiscard]] int set_cpuid(const CpuidTable& cpuid) const;

  // Nothing, or false, if KVM refuses.
  [[nodiscard]] std::optional<std::uint64_t> read(Msr msr) const;
  [[nodiscard]] bool write(Msr msr, std::uint64_t value) const;

  // For a pair of ioctls such as KVM_GET_REGS and KVM_SET_REGS.
  template <typename State>
  [[nodiscard]] State get(unsigned long request) const {
    State state{};
    checked(ioctl(fd_.get(), request, &state), "reading a vCPU's state");
    return state;
  }
  void set(unsigned long request, const auto& state) const {
    checked(ioctl(fd_.get(), request, &state), "writing a vCPU's state");
  }

  [[nodiscard]] const UniqueFd& fd() const { return fd_; }

 private:
  UniqueFd fd_;
};

}  // namespace vpmu::kvm
