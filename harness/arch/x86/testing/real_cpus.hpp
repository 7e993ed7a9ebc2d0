// SPDX-License-Identifier: GPL-2.0-or-later
// The CPUID of real CPUs, from harness/arch/x86/pmu/samples/cpus.tsv.
#pragma once

#include <map>
#include <sstream>

#include "harness/arch/x86/pmu/cpuid.hpp"
#include "harness/base/testing/support.hpp"

namespace vpmu {

inline std::map<std::string, Cpuid> real_cpus() {
  std::map<std::string, std::map<std::uint32_t, CpuidResult>> dumps;
  for (const std::string& line :
       split(read_file(source_file("harness/arch/x86/pmu/samples/cpus.tsv")), '\n')) {
    const std::vector<std::string> fields = split(line, '\t');
    if (fields.size() != 4 || fields[1] != "cpuid" || !fields[2].ends_with(".0")) continue;
    CpuidResult& words =
        dumps[fields[0]][static_cast<std::uint32_t>(std::stoul(fields[2], nullptr, 16))];
    std::istringstream(fields[3]) >> std::hex >> words.eax >> words.ebx >> words.ecx >> words.edx;
  }
  std::map<std::string, Cpuid> cpus;
  for (const auto& [name, dump] : dumps) {
    cpus[name] = [leaves = dump](std::uint32_t number) {
      return leaves.contains(number) ? leaves.at(number) : CpuidResult{};
    };
  }
  return cpus;
}

}  // namespace vpmu
