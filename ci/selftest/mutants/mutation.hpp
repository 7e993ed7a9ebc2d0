// SPDX-License-Identifier: GPL-2.0-or-later
// The rules that make faults, and the source that holds many of them at once.
#pragma once

#include <cstdint>

#include "ci/selftest/mutants/c_source.hpp"

namespace vpmu::mutants {

struct Mutant {
  std::string id{};  // FILE:LINE.N, for the Nth that begins on that line
  std::string file{};
  std::size_t site = 0;  // among those of its file
  std::string function{};
  std::string rule{};
  std::string before{};
  std::string after{};  // empty for a statement that is dropped
};

// Each that the rules can make.
std::vector<Mutant> mutants_of(const std::string& file, std::string_view source);

// The same seed gives the same ones, in the order of `all`.
std::vector<Mutant> draw(std::vector<Mutant> all, std::size_t count, std::uint64_t seed);

// The source with those of `drawn` that are in this file, each behind MUTANT(its index in `drawn`).
// Lines keep their numbers.
std::string planted(const std::string& file, std::string source, const std::vector<Mutant>& drawn);

}  // namespace vpmu::mutants
