// SPDX-License-Identifier: GPL-2.0-or-later
// The commands that bring a stored result about again, quoted for a POSIX shell.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

inline constexpr const char* reproducer_file_name = "reproducer.txt";

struct Rerun {
  std::string run;                 // it lacks only "--filter ID"
  std::string replay;              // of the reproducer in the current folder
  std::vector<std::string> needs;  // a sentence for each thing that results do not hold
};

// `host` stands for the whole run, and `record` is the one of its hosts that ran the test.
Rerun rerun_on(const HostInfo& host, const HostInfo& record, const std::string& guest_model);

std::string shell_word(const std::string& text);

}  // namespace vpmu
