// SPDX-License-Identifier: GPL-2.0-or-later
// This file makes mutants of C code by rule, and plants many of them in one source file.
#pragma once

#include <cstdint>

#include "ci/selftest/mutants/c_source.hpp"

namespace vpmu::mutants {

struct Mutant {
  // The id FILE:LINE.N stands for the Nth mutant that begins on that line.
  std::string id{};
  std::string file{};
  // This is an index into the sites of the mutant's file.
  std::size_t site = 0;
  std::string function{};
  std::string rule{};
  std::string before{};
  // The text is empty if the mutant drops a statement.
  std::string after{};
};

// Returns every mutant that the rules can make in the source.
std::vector<Mutant> mutants_of(const std::string& file, std::string_view source);

// Returns a random sample, in the order of `all`. The same seed gives the same sample.
std::vector<Mutant> draw(std::vector<Mutant> all, std::size_t count, std::uint64_t seed);

// Returns the source with this file's mutants planted in it. Each is guarded by MUTANT(N), where N
// is its index in `drawn`. Every line keeps its number.
std::string planted(const std::string& file, std::string source, const std::vector<Mutant>& drawn);

}  // namespace vpmu::mutants
