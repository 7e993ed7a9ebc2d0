// SPDX-License-Identifier: GPL-2.0-or-later
// These helpers give tests the CPUID of real CPUs, from harness/arch/x86/pmu/samples/cpus.tsv.
#pragma once

#include <map>
#include <sstream>

#include "harness/arch/x86/pmu/cpuid.hpp"
#include "harness/base/testing/support.hpp"

namespace vpmu {

// A CpuidDump holds the answers by leaf and subleaf.
using CpuidDump = std::map<std::pair<std::uint32_t, std::uint32_t>, CpuidResult>;

// Returns a Cpuid that answers from the dump, and with zeros for whatever the dump lacks.
inline Cpuid cpuid_from(CpuidDump dump) {
  return [dump = std::move(dump)](std::uint32_t number, std::uint32_t subleaf) {
    const auto found = dump.find({number, subleaf});
    return found != dump.end() ? found->second : CpuidResult{};
  };
}

inline std::map<std::string, Cpuid> real_cpus() {
  const auto hex = [](const std::string& text) {
    return static_cast<std::uint32_t>(std::stoul(text, nullptr, 16));
  };
  std::map<std::string, CpuidDump> dumps;
  for (const std::string& line :
       split(read_file(source_file("harness/arch/x86/pmu/samples/cpus.tsv")), '\n')) {
    const std::vector<std::string> fields = split(line, '\t');
    if (fields.size() != 4 || fields[1] != "cpuid") continue;
    const std::vector<std::string> place = split(fields[2], '.');
    CpuidResult& words = dumps[fields[0]][{hex(place.at(0)), hex(place.at(1))}];
    std::istringstream(fields[3]) >> std::hex >> words.eax >> words.ebx >> words.ecx >> words.edx;
  }
  std::map<std::string, Cpuid> cpus;
  for (const auto& [name, dump] : dumps) cpus[name] = cpuid_from(dump);
  return cpus;
}

}  // namespace vpmu
