// SPDX-License-Identifier: GPL-2.0-or-later
// These functions make the commands that repeat a stored result, quoted for a POSIX shell.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

inline constexpr const char* reproducer_file_name = "reproducer.txt";

struct Rerun {
  std::string run;     // The caller adds "--filter ID", and "--repeat N" if the test needs it.
  std::string replay;  // This command replays the reproducer in the current folder.
  std::vector<std::string> needs;  // Each sentence names something that the results do not hold.
};

// `record` is the one of the run's hosts that ran the test.
Rerun rerun_on(const Results& run, const HostInfo& record, const std::string& guest_model);

std::string shell_word(const std::string& text);

}  // namespace vpmu
