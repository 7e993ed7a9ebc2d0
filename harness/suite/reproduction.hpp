// SPDX-License-Identifier: GPL-2.0-or-later
// Makes a reproducer from a failed test.
#pragma once

#include "harness/guest/guest.hpp"
#include "harness/reproducer/reproducer.hpp"
#include "harness/suite/matchers.hpp"

namespace vpmu {

inline constexpr const char* reproducer_file_name = "reproducer.txt";

// The evidence and the measurement of a run with Settings::keeps_programs.
inline constexpr const char* whole_program_file_name = "whole-program.txt";
inline constexpr const char* checks_left_out_name = "checks that no step expects";

struct Reproduction {
  Reproducer reproducer;
  bool shows_the_failure = false;  // if not, the test failed on something that no step can expect
};

// The programs up to the first that went wrong, expecting what the test claimed of them.
Reproduction reproduction_of(const Guest::History& history, const Claims& claims);

struct Transcript {
  Reproducer reproducer{};
  std::size_t checks_left_out;  // such as a comparison of two readings
};

// All of a test's programs, whether they went wrong or not.
Transcript transcript_of(const Guest::History& history, const Claims& claims);

// Leaves only the last program, if the model sees no difference and the guest still fails.
void drop_needless_programs(Reproducer& reproducer, Guest& guest);

}  // namespace vpmu
