// SPDX-License-Identifier: GPL-2.0-or-later
// A reproducer as a text file. docs/reproducers.md describes it.
#pragma once

#include "harness/arch/x86/reproducer/reproducer.hpp"
#include "harness/base/files.hpp"

namespace vpmu {

inline constexpr std::uint64_t reproducer_format = 1;
inline constexpr std::uintmax_t max_reproducer_bytes = 1 << 20;
inline constexpr std::size_t max_reproducer_programs = 1000;
// These two bound a reproducer's running time, and hold for all its programs together.
inline constexpr std::uint64_t max_reproducer_instructions = 10'000'000'000;
inline constexpr std::uint64_t max_reproducer_exits = 1'000'000;

// The line as text, without its remark.
std::string to_text(const Line& line);

// `heading` becomes a comment.
std::string to_text(const Reproducer& reproducer, std::string_view heading = "");

// For a word that may also be a test's id.
inline bool names_a_file(const std::string& word) {
  return fs::exists(word) || word.find('/') != std::string::npos;
}

// The comment at the head of a reproducer's text, without its marks.
std::string heading_of(const std::string& text);

// These throw a SetupError that gives the name, the line and the cause.
// A text may be written for both vendors, so it means something else for each PMU.
Reproducer parse_reproducer(const std::string& text, const std::string& name,
                            const Capabilities& pmu);
// For the lab's default CPU of each vendor that the text allows, with `vendor` set.
std::vector<Reproducer> parse_for_each_vendor(const std::string& text, const std::string& name);
// For AMD's, unless the text names Intel.
Reproducer parse_reproducer(const std::string& text, const std::string& name);
Reproducer load_reproducer(const fs::path& file);

}  // namespace vpmu
