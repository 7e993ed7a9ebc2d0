// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm-images/lab-host/capability_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "harness/base/cache.hpp"
#include "harness/base/errors.hpp"

namespace vpmu::lab {

void pin_change_times() {
  constexpr timespec some_day{.tv_sec = 1'700'000'000, .tv_nsec = 0};
  for (const auto& entry : fs::recursive_directory_iterator("/usr")) {
    // A change time can only be set through the clock.
    checked(clock_settime(CLOCK_REALTIME, &some_day), "clock_settime");
    utimensat(AT_FDCWD, entry.path().c_str(), nullptr, 0);
  }
}

std::string export_capability_cache() {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(cache_folder() / libvirt_capabilities, absent)) {
    if (entry.path().extension() != ".xml") continue;
    return entry.path().filename().string() + '\0' + read_file(entry);
  }
  return "";
}

void import_capability_cache(std::string cache) {
  constexpr std::string_view tag = "<kernelVersion>";
  const std::size_t found = cache.find(tag);
  if (found == std::string::npos) return;
  utsname system{};
  checked(uname(&system), "uname");
  const std::size_t version = found + tag.size();
  cache.replace(version, cache.find('<', version) - version,
                fmt::format("{} {}", system.release, system.version));
  const std::string name = cache.substr(0, cache.find('\0'));
  write_file(cache_folder() / libvirt_capabilities / name, cache.substr(name.size() + 1));
}

}  // namespace vpmu::lab
