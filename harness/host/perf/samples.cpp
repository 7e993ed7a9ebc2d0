// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/perf/samples.hpp"

#include <stdexcept>

#include "harness/base/bytes.hpp"

namespace vpmu::perf {

void Samples::add(std::string_view records, const Window& window) {
  while (!records.empty()) {
    const auto header = first_in<perf_event_header>(records);
    if (header.size < sizeof(header) || header.size > records.size()) {
      throw std::invalid_argument("a perf record has an impossible size");
    }
    const auto words = first_in<std::array<std::uint64_t, 2>>(
        records.substr(sizeof(header), header.size - sizeof(header)));
    records.remove_prefix(header.size);

    if (header.type == PERF_RECORD_LOST) lost += words[1];
    if (header.type == PERF_RECORD_THROTTLE) ++throttles;
    if (header.type != PERF_RECORD_SAMPLE) continue;
    const unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    const std::uint64_t address = words[0];
    ++total;
    ++by_mode.at(mode);
    if ((header.misc & PERF_RECORD_MISC_EXACT_IP) != 0) ++exact;
    if (static_cast<Mode>(mode) == window.mode && address >= window.begin && address < window.end) {
      ++in_window;
    }
  }
}

}  // namespace vpmu::perf
