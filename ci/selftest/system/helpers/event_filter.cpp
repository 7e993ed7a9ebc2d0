// SPDX-License-Identifier: GPL-2.0-or-later
// A test preloads this library into QEMU, which has no option for an event filter. Like a cloud's
// VMM, it lets an AMD guest count only cycles, instructions and branches.
#include <linux/kvm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>

extern "C" int ioctl(int fd, unsigned long request, void* argument) {
  if (static_cast<std::uint32_t>(request) == KVM_CREATE_VCPU) {
    struct {
      std::uint32_t action = KVM_PMU_EVENT_ALLOW;
      std::uint32_t count = 3;
      std::array<std::uint32_t, 6> unused{};
      std::array<std::uint64_t, 3> events{0x76, 0xc0, 0xc2};
    } filter;
    // In C++, some versions of the kernel's headers make this struct too large. The ioctl's number
    // encodes the size, so it is computed here.
    constexpr unsigned long set_filter = _IOC(_IOC_WRITE, KVMIO, _IOC_NR(KVM_SET_PMU_EVENT_FILTER),
                                              sizeof(filter) - sizeof(filter.events));
    if (syscall(SYS_ioctl, fd, set_filter, &filter) != 0) std::perror("KVM_SET_PMU_EVENT_FILTER");
  }
  return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
}
