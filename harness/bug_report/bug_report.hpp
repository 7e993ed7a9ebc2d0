// SPDX-License-Identifier: GPL-2.0-or-later
// One file with all that a maintainer would ask for: results, evidence and the host's facts.
#pragma once

#include <functional>

#include "harness/doctor/doctor.hpp"
#include "harness/results/result.hpp"

namespace vpmu::bug_report {

inline constexpr const char* file_name = "bug-report.tar.gz";

// Packs the run in `folder`, finished or not, and what this machine shows now. Returns the file.
fs::path pack(const fs::path& folder, const doctor::Choices& choices,
              const std::function<std::string(const Results&)>& as_html);

}  // namespace vpmu::bug_report
