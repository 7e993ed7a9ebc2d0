// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/capacity.hpp"

#include <algorithm>
#include <fstream>

#include "harness/host/facts/this_machine.hpp"

namespace vpmu::lab {

unsigned hosts_that_fit(const fs::path& cgroup) {
  constexpr std::uint64_t bytes_for_each = 1536 << 20;
  std::uint64_t hosts = host::usable_cpus().size();
  const auto limit_to = [&](std::uint64_t most) { hosts = std::min(hosts, most); };

  std::ifstream memory("/proc/meminfo");
  for (std::string word; memory >> word;) {
    std::uint64_t kib = 0;
    if (word == "MemAvailable:" && memory >> kib) limit_to((kib << 10) / bytes_for_each);
  }
  // Where there is no limit, these files hold the word "max".
  if (std::uint64_t bytes = 0; std::ifstream(cgroup / "memory.max") >> bytes) {
    limit_to(bytes / bytes_for_each);
  }
  if (std::uint64_t quota = 0, period = 0; std::ifstream(cgroup / "cpu.max") >> quota >> period) {
    limit_to(quota / period);
  }
  return static_cast<unsigned>(std::max<std::uint64_t>(hosts, 1));
}

}  // namespace vpmu::lab
