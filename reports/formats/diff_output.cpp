// SPDX-License-Identifier: GPL-2.0-or-later
// This file prints a Difference as text and as JSON.
#include <fmt/core.h>

#include "harness/base/json_value.hpp"
#include "harness/base/text.hpp"
#include "reports/analysis/diff.hpp"

namespace vpmu {
namespace {

JsonValue text_or_null(const std::string& text) { return text.empty() ? JsonValue() : text; }

std::string lines_for(const Change& change) {
  const auto& [id, cpu_model] = change.test;
  const std::string test = id.empty() ? "" : fmt::format("{} [{}]: ", id, cpu_model);
  std::string text = "  " + on_one_line(test + change.what) + '\n';
  for (const std::string& line : split(change.explanation, '\n')) text += "    " + line + '\n';
  return text;
}

std::string section_for(const Difference::HostChanges& host, bool only_regressions) {
  std::string text = host.folder == "." ? "" : fmt::format("== {}\n", on_one_line(host.folder));
  if (host.newer.empty())
    return fmt::format("{}It no longer ran, which is a regression.\nold: {}\n\n", text, host.older);
  text += fmt::format("old: {}\nnew: {}\n",
                      host.older.empty() ? "no results of this host" : host.older, host.newer);
  std::optional<ChangeKind> heading;
  for (const Change& change : host.changes) {
    if (only_regressions && change.kind > ChangeKind::not_judged) continue;
    if (heading != change.kind) text += fmt::format("\n{}:\n", heading_for(change.kind));
    heading = change.kind;
    text += lines_for(change);
  }
  return text + '\n';
}

}  // namespace

std::string to_text(const Difference& difference, bool only_regressions) {
  std::string text;
  for (const Difference::HostChanges& host : difference.hosts)
    text += section_for(host, only_regressions);
  for (const std::string& what : difference.left_out)
    text += "Left out " + on_one_line(what) + '\n';
  if (difference.regressed()) return text + "There are regressions.\n";
  if (difference.is_judged()) return text + "No regression.\n";
  if (difference.tests_compared == 0)
    return text + "Unknown: no test has a verdict on both sides.\n";
  return text + "Unknown: what was not judged may hide a regression.\n";
}

std::string difference_as_json(const Difference& difference) {
  JsonValue hosts = JsonValue::array();
  for (const Difference::HostChanges& host : difference.hosts) {
    JsonValue changes = JsonValue::array();
    for (const Change& change : host.changes) {
      changes.push_back(JsonValue::object({{"kind", name_of(change.kind)},
                                           {"regression", change.is_regression()},
                                           {"id", text_or_null(change.test.first)},
                                           {"cpu_model", text_or_null(change.test.second)},
                                           {"what", change.what},
                                           {"explanation", change.explanation}}));
    }
    hosts.push_back(JsonValue::object({{"folder", host.folder},
                                       {"old", text_or_null(host.older)},
                                       {"new", text_or_null(host.newer)},
                                       {"changes", std::move(changes)}}));
  }
  return json_for_output(JsonValue::object({{"format", 1},
                                            {"regressed", difference.regressed()},
                                            {"judged", difference.is_judged()},
                                            {"left_out", difference.left_out},
                                            {"hosts", std::move(hosts)}}));
}

}  // namespace vpmu
