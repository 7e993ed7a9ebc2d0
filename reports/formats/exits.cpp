// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/formats/exits.hpp"

#include <fmt/core.h>

#include "harness/base/json_value.hpp"
#include "harness/base/sorting.hpp"
#include "harness/base/text.hpp"

namespace vpmu {
namespace {

double microseconds(trace::Nanoseconds time) { return static_cast<double>(time.count()) / 1000; }

std::string table_of(const std::string& title, const trace::ExitsByReason& reasons) {
  std::vector<std::pair<std::string, trace::ExitStats>> rows(reasons.begin(), reasons.end());
  sort_stably(rows, [](const auto& one, const auto& other) {
    return one.second.count > other.second.count;
  });
  std::string text = fmt::format("{}\n  {:<24}{:>12}{:>14}{:>12}{:>12}{:>14}\n", title, "reason",
                                 "exits", "total us", "min us", "mean us", "max us");
  for (const auto& [reason, stats] : rows) {
    text += fmt::format("  {:<24}{:>12}", reason, stats.count);
    if (stats.timed > 0) {
      text += fmt::format("{:>14.1f}{:>12.1f}{:>12.1f}{:>14.1f}", microseconds(stats.total),
                          microseconds(stats.shortest),
                          microseconds(stats.total) / static_cast<double>(stats.timed),
                          microseconds(stats.longest));
    }
    text += '\n';
  }
  return text + '\n';
}

JsonValue json_of(const trace::ExitsByReason& reasons) {
  JsonValue all = JsonValue::object();
  for (const auto& [reason, stats] : reasons) {
    JsonValue one = JsonValue::object(
        {{"count", stats.count}, {"timed", stats.timed}, {"total_ns", stats.total.count()}});
    if (stats.timed > 0) {
      one.set("min_ns", stats.shortest.count());
      one.set("max_ns", stats.longest.count());
    }
    all.set(reason, std::move(one));
  }
  return all;
}

}  // namespace

std::string exits_as_table(const trace::ExitReport& report, bool per_vcpu) {
  std::string text = report.vms.empty() ? "No VM exited.\n" : "";
  for (const auto& [pid, vm] : report.vms) {
    const std::string title = fmt::format("{} (pid {})", vm.name, pid);
    text += table_of(title, vm.all_vcpus());
    if (!per_vcpu) continue;
    for (const auto& [vcpu, reasons] : vm.vcpus) {
      text += table_of(fmt::format("{}, vCPU {}", title, vcpu), reasons);
    }
  }
  text += fmt::format("{} events, {} lost{}\n", report.events, report.lost_events,
                      report.emulated ? " (emulated)" : "");
  if (report.lost_events > 0) text += "WARNING: the counts are too low; raise --buffer-kib\n";
  return without_controls(text);
}

std::string exits_as_json(const trace::ExitReport& report) {
  JsonValue vms = JsonValue::array();
  for (const auto& [pid, vm] : report.vms) {
    JsonValue vcpus = JsonValue::array();
    for (const auto& [vcpu, reasons] : vm.vcpus)
      vcpus.push_back(JsonValue::object({{"vcpu", vcpu}, {"exits", json_of(reasons)}}));
    vms.push_back(JsonValue::object({{"pid", pid},
                                     {"name", vm.name},
                                     {"exits", json_of(vm.all_vcpus())},
                                     {"vcpus", std::move(vcpus)}}));
  }
  const JsonValue json = JsonValue::object({{"format", exits_format},
                                            {"emulated", report.emulated},
                                            {"events", report.events},
                                            {"lost_events", report.lost_events},
                                            {"vms", std::move(vms)}});
  return json.text({.indent = 2}) + '\n';
}

}  // namespace vpmu
