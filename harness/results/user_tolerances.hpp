// SPDX-License-Identifier: GPL-2.0-or-later
// The file of `--tolerances`, for CPUs that are less exact than the suites allow.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// Past these, tests could no longer tell one period from the next.
inline constexpr std::uint64_t max_user_skid = 50'000;
inline constexpr std::uint64_t max_extra_events = 5'000;
inline constexpr std::uint64_t max_extra_ppm = 5'000;

// Throws a SetupError that names the file, the line and the cause.
std::vector<UserTolerance> load_tolerances(const fs::path& file);

// The first that names the host's CPU.
std::optional<UserTolerance> tolerance_for(const std::vector<UserTolerance>& all,
                                           const HostInfo& host);

void to_json(nlohmann::json& out, const UserTolerance& tolerance);
void from_json(const nlohmann::json& in, UserTolerance& tolerance);

// For a run's warnings.
std::string describe(const UserTolerance& tolerance);

}  // namespace vpmu
