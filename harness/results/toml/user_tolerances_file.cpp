// SPDX-License-Identifier: GPL-2.0-or-later
// This file reads the TOML form of a user's tolerances.
#include "harness/base/errors.hpp"
#include "harness/results/toml/toml_file.hpp"
#include "harness/results/user_tolerances.hpp"

namespace vpmu {
namespace {

UserTolerance tolerance_in(const toml::table& table) {
  UserTolerance tolerance;
  for (const auto& [key, node] : table) {
    if (key == "host_cpu") {
      tolerance.host_cpu = toml_file::globs_in(node, key);
    } else if (key == "skid") {
      tolerance.skid = toml_file::number_in(node, key, max_user_skid);
    } else if (key == "extra_events") {
      tolerance.extra_events = toml_file::number_in(node, key, max_extra_events);
    } else if (key == "extra_ppm") {
      tolerance.extra_ppm = toml_file::number_in(node, key, max_extra_ppm);
    } else if (key == "reason") {
      tolerance.reason = toml_file::text_in(node, key);
    } else {
      toml_file::refuse_unknown(key);
    }
  }
  const bool sets_a_bound = tolerance.skid || tolerance.extra_events + tolerance.extra_ppm > 0;
  if (tolerance.host_cpu.empty() || tolerance.reason.empty() || !sets_a_bound) {
    toml_file::refuse(
        table.source(),
        "a tolerance needs 'host_cpu', 'reason', and 'skid', 'extra_events' or 'extra_ppm'");
  }
  return tolerance;
}

}  // namespace

std::vector<UserTolerance> load_tolerances(const fs::path& file) {
  constexpr std::size_t max_bytes = 64 << 10;
  const toml::table document = toml_file::parse(file, "tolerance file", max_bytes);
  if (document["format"].value_or(0) != 1) {
    throw SetupError("{} needs the line 'format = 1'; this vpmucheck reads no other format",
                     file.string());
  }
  std::vector<UserTolerance> all;
  for (const toml::table* table : toml_file::tables_named(document, "tolerance"))
    all.push_back(tolerance_in(*table));
  if (all.empty()) throw SetupError("{} has no [[tolerance]]", file.string());
  return all;
}

}  // namespace vpmu
