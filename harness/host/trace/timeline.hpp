// SPDX-License-Identifier: GPL-2.0-or-later
// A timeline places a test's steps among the kernel's trace records. An exit's address tells which
// step it belongs to.
#pragma once

#include "harness/arch/native/program.hpp"
#include "harness/host/perf/kernel_log.hpp"

namespace vpmu::trace {

struct TracedProgram {
  std::vector<Step> steps;
  std::vector<CompiledStep> code;
  std::uint64_t handler_end;  // The handler's code follows the program's, and ends here.
};

// Returns the marker that goes into the trace before the program with this index starts.
std::string marker_for(std::size_t index);

// `trace` is the text of tracefs's file of that name.
std::string timeline_of(const std::vector<TracedProgram>& programs, std::string_view trace,
                        const std::vector<perf::KernelLog::LogLine>& log);

}  // namespace vpmu::trace
