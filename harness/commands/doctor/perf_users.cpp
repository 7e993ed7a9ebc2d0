// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/doctor/perf_users.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "harness/base/process.hpp"

namespace vpmu::doctor {
namespace {

// Linux does not show the attr of another process's event. But perf_event_modify_attr() refuses a
// wrong type with EINVAL, and the right one with EOPNOTSUPP. It changes only breakpoints, and this
// function never passes their type.
bool is_of_the_core_pmu(const UniqueFd& event) {
  constexpr std::array types{PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW};
  return std::ranges::any_of(types, [&](perf_type_id type) {
    perf_event_attr attr{};
    attr.size = sizeof(attr);
    attr.type = type;
    return ioctl(event.get(), PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) != 0 && errno == EOPNOTSUPP;
  });
}

// Returns nothing if we may not inspect the process.
std::optional<bool> has_a_hardware_event(pid_t pid) {
  const auto descriptors = descriptors_of(pid, "anon_inode:[perf_event]");
  if (!descriptors) return std::nullopt;
  for (const int descriptor : *descriptors) {
    const UniqueFd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    if (!process) return errno == ESRCH ? std::optional(false) : std::nullopt;
    const UniqueFd event(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), descriptor, 0)));
    if (!event && errno != EBADF && errno != ESRCH) return std::nullopt;
    if (event && is_of_the_core_pmu(event)) return true;
  }
  return false;
}

}  // namespace

PerfUsers find_perf_users() {
  PerfUsers users;
  for (const pid_t pid : all_processes()) {
    const auto has_one = has_a_hardware_event(pid);
    if (!has_one) users.saw_all = false;
    if (has_one.value_or(false))
      users.names.push_back(fmt::format("{} (pid {})", process_status(pid, "Name"), pid));
  }
  return users;
}

}  // namespace vpmu::doctor
