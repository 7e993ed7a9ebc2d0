// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm-images/lab-host/libvirt_probe.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "harness/base/cache.hpp"
#include "harness/base/errors.hpp"

namespace vpmu::lab {

void pin_change_times() {
  constexpr timespec some_day{.tv_sec = 1'700'000'000, .tv_nsec = 0};
  for (const auto& entry : fs::recursive_directory_iterator("/usr")) {
    // Only the clock can set a change time.
    checked(clock_settime(CLOCK_REALTIME, &some_day), "clock_settime");
    utimensat(AT_FDCWD, entry.path().c_str(), nullptr, 0);
  }
}

std::string probe_of_libvirt() {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(cache_folder() / libvirt_probes, absent)) {
    if (entry.path().extension() != ".xml") continue;
    return entry.path().filename().string() + '\0' + read_file(entry);
  }
  return "";
}

void give_probe_to_libvirt(std::string probe) {
  constexpr std::string_view tag = "<kernelVersion>";
  const std::size_t found = probe.find(tag);
  if (found == std::string::npos) return;
  utsname system{};
  checked(uname(&system), "uname");
  const std::size_t version = found + tag.size();
  probe.replace(version, probe.find('<', version) - version,
                fmt::format("{} {}", system.release, system.version));
  const std::string name = probe.substr(0, probe.find('\0'));
  write_file(cache_folder() / libvirt_probes / name, probe.substr(name.size() + 1));
}

}  // namespace vpmu::lab
