// SPDX-License-Identifier: GPL-2.0-or-later
// The file that `--tolerances` names widens the bounds for CPUs that are less exact than the suites
// allow.
#pragma once

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

class JsonFields;

// Past these limits, tests could no longer tell one period from the next.
inline constexpr std::uint64_t max_user_skid = 50'000;
inline constexpr std::uint64_t max_extra_events = 5'000;
inline constexpr std::uint64_t max_extra_ppm = 5'000;

// Throws a SetupError that names the file, the line and the cause.
std::vector<UserTolerance> load_tolerances(const fs::path& file);

// Returns the first tolerance that names the host's CPU.
std::optional<UserTolerance> tolerance_for(const std::vector<UserTolerance>& all,
                                           const HostInfo& host);

// json.cpp defines this function, beside those of the other stored structs.
void json_fields(JsonFields& field, UserTolerance& tolerance);

// Returns the warning by which a run says that it used this tolerance.
std::string describe(const UserTolerance& tolerance);

}  // namespace vpmu
