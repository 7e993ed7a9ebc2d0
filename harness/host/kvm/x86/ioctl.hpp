// SPDX-License-Identifier: GPL-2.0-or-later
// This header calls the ioctls of KVM that take a list. KVM's own structures end in flexible
// arrays, which C++ lacks. In some versions of the kernel's header they have the wrong size, and so
// give the wrong request number.
#pragma once

#include <linux/kvm.h>
#include <sys/ioctl.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "harness/base/handles.hpp"

namespace vpmu::kvm {

// `header_size` is the offset of the list's first entry.
inline int list_ioctl(const UniqueFd& fd, unsigned long request, std::size_t header_size,
                      const void* list) {
  return ioctl(fd.get(), _IOC(_IOC_DIR(request), KVMIO, _IOC_NR(request), header_size), list);
}

template <typename Entry, std::uint32_t capacity, std::size_t header_size = 8>
struct List {
  std::uint32_t count = capacity;
  alignas(header_size) std::array<Entry, capacity> entries{};

  int pass_to(const UniqueFd& fd, unsigned long request) {
    return list_ioctl(fd, request, header_size, this);
  }
};

using CpuidList = List<kvm_cpuid_entry2, 256>;
using OneMsr = List<kvm_msr_entry, 1>;

}  // namespace vpmu::kvm
