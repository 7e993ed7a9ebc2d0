// SPDX-License-Identifier: GPL-2.0-or-later
// One file with all that a maintainer would ask for: results, evidence and the host's facts.
#pragma once

#include <functional>

#include "harness/commands/doctor/doctor.hpp"
#include "harness/results/result.hpp"

namespace vpmu::bug_report {

using MakePage = std::function<std::string(const std::vector<Results>&)>;

// Packs every part of the run in `folder`, finished or not, and what this machine shows now. All of
// it is made anonymous. Returns the file, which takes the place of no file but an earlier report.
fs::path pack(const fs::path& folder, const doctor::Choices& choices, const MakePage& make_page);

}  // namespace vpmu::bug_report
