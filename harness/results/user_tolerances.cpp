// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/user_tolerances.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/json.hpp"
#include "harness/results/toml_file.hpp"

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

std::optional<UserTolerance> tolerance_for(const std::vector<UserTolerance>& all,
                                           const HostInfo& host) {
  const auto found = std::ranges::find_if(all, [&](const UserTolerance& tolerance) {
    return std::ranges::any_of(tolerance.host_cpu,
                               [&](const std::string& glob) { return host.has_cpu(glob); });
  });
  return found != all.end() ? std::optional(*found) : std::nullopt;
}

void to_json(nlohmann::json& out, const UserTolerance& tolerance) {
  out = {{"host_cpu", tolerance.host_cpu},
         {"skid", tolerance.skid},
         {"extra_events", tolerance.extra_events},
         {"extra_ppm", tolerance.extra_ppm},
         {"reason", tolerance.reason}};
}

void from_json(const nlohmann::json& in, UserTolerance& tolerance) {
  in.at("host_cpu").get_to(tolerance.host_cpu);
  in.at("skid").get_to(tolerance.skid);
  in.at("extra_events").get_to(tolerance.extra_events);
  in.at("extra_ppm").get_to(tolerance.extra_ppm);
  in.at("reason").get_to(tolerance.reason);
}

std::string describe(const UserTolerance& tolerance) {
  std::vector<std::string> bounds;
  if (tolerance.skid) bounds.push_back(fmt::format("a skid of {} events", *tolerance.skid));
  if (tolerance.extra_events > 0)
    bounds.push_back(fmt::format("{} more events in a count", tolerance.extra_events));
  if (tolerance.extra_ppm > 0)
    bounds.push_back(fmt::format("{} more in a million", tolerance.extra_ppm));
  return fmt::format("--tolerances allowed {}. Its reason: {}", fmt::join(bounds, ", "),
                     tolerance.reason);
}

}  // namespace vpmu
