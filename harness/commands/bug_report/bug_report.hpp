// SPDX-License-Identifier: GPL-2.0-or-later
// A bug report is one file with everything that a maintainer would ask for: the results, their
// evidence and the host's facts.
#pragma once

#include <functional>

#include "harness/commands/doctor/doctor.hpp"
#include "harness/results/result.hpp"

namespace vpmu::bug_report {

using MakePage = std::function<std::string(const std::vector<Results>&)>;

// Packs every subrun in `folder`, finished or not, with the present state of this machine, and
// makes all of it anonymous. Returns the new file, which may replace only an earlier report.
fs::path pack(const fs::path& folder, const doctor::DoctorOptions& options,
              const MakePage& make_page);

}  // namespace vpmu::bug_report
