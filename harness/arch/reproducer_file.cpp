// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/reproducer_file.hpp"

#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

// The architecture's own parser defines pmu_families_of_reproducer().
namespace vpmu {

bool names_a_file(const std::string& word) {
  return fs::exists(word) || word.find('/') != std::string::npos;
}

std::string heading_of(const std::string& text) {
  std::string heading;
  for (const std::string& line : split(without_controls(text), '\n')) {
    const std::size_t mark = line.find_first_not_of(' ');
    if (mark == std::string::npos) continue;
    if (line[mark] != '#') break;
    for (const std::string& word : split(line.substr(mark + 1), ' '))
      heading += heading.empty() ? word : ' ' + word;
  }
  return heading;
}

}  // namespace vpmu
