// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/overview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "harness/base/sorting.hpp"
#include "harness/base/text.hpp"

namespace vpmu {
namespace {

using SummaryGroup = std::vector<Summary*>;

std::map<std::string, SummaryGroup> grouped(const SummaryGroup& all, const auto& key_of) {
  std::map<std::string, SummaryGroup> groups;
  for (Summary* summary : all) groups[key_of(*summary)].push_back(summary);
  return groups;
}

// Columns are sorted by these members, in this order.
struct ColumnOrder {
  bool emulated;
  bool is_a_control;
  bool did_not_report;
  std::string vendor;
  unsigned family;
  unsigned model;
  std::string cpu;
  bool mediated;
  std::string guest_model;
  Version kernel_age;  // Its numbers are inverted, so that the newest kernel sorts first.
  std::string kernel;
  std::optional<std::uint64_t> noise_seed;
  Extent extent;
  HostFacts facts;
  std::string id;

  auto operator<=>(const ColumnOrder&) const = default;  // NOLINT: clang-tidy 14 misreads it.
};

ColumnOrder order_of(const Column& column) {
  const Configuration& of = column.configuration;
  const HostInfo& host = of.host;
  Version age = host.kernel_version;
  for (unsigned& number : age.parts) number = ~number;
  return {host.emulated, of.is_a_control(), host.cpu.empty(), host.vendor,    host.family,
          host.model,    of.cpu(),          host.mediated,    of.guest_model, age,
          host.kernel,   host.noise_seed,   of.extent,        of.facts,       column.ids.front()};
}

std::vector<const Column*> in_order(const std::list<Column>& columns) {
  std::map<ColumnOrder, const Column*> by_order;
  for (const Column& column : columns) by_order[order_of(column)] = &column;
  std::vector<const Column*> sorted;
  for (const auto& [order, column] : by_order) sorted.push_back(column);
  return sorted;
}

// Adds a fact to the remarks only where it separates columns that the earlier facts did not.
void tell_apart(const SummaryGroup& alike) {
  if (alike.size() < 2) return;
  std::set<std::pair<bool, std::string>> names;
  for (const Summary* summary : alike) {
    for (const auto& [name, value] : summary->configuration().facts) {
      const bool is_hard_to_read = name.ends_with("_hash") || name == "kernel_build";
      names.emplace(is_hard_to_read, name);
    }
  }
  for (const auto& entry : names) {
    const auto groups = grouped(alike, [&](const Summary& summary) {
      return describe_fact(summary.configuration().facts, entry.second);
    });
    if (groups.size() < 2) continue;
    for (const auto& [fact, group] : groups) {
      for (Summary* summary : group) summary->remarks.push_back(fact);
      tell_apart(group);
    }
    return;
  }
}

// Returns nothing if the run has no start time, as is the case if it never began.
std::optional<std::time_t> time_of(const Summary& summary) {
  std::tm fields{};
  if (strptime(summary.column->started.c_str(), "%Y-%m-%dT%H:%M:%S", &fields) == nullptr)
    return std::nullopt;
  return timegm(&fields);
}

// Chooses which columns of one CPU in one mode are shown first. They are the newest kernel without
// noise, and any column that went wrong on the last day.
void choose_leaders(SummaryGroup group, bool has_better_evidence) {
  constexpr std::time_t a_day = 86'400;
  constexpr std::size_t most_leaders = 4;
  sort_stably(group, [](const Summary* one, const Summary* other) {
    return one->column->started > other->column->started;
  });
  const auto merit = [](const Summary* summary) {
    const Configuration& of = summary->configuration();
    return std::tuple(of.extent == Extent::whole, !of.host.noise_seed, of.host.kernel_version);
  };
  const auto best = merit(std::ranges::max(group, {}, merit));
  const auto last = time_of(*group.front());
  std::size_t leaders = 0;
  for (Summary* summary : group) {
    const auto time = time_of(*summary);
    const bool is_recent = !time || !last || *last - *time < a_day;
    summary->leads =
        (!has_better_evidence && merit(summary) == best && ++leaders <= most_leaders) ||
        (is_recent && summary->column->needs_attention());
  }
}

}  // namespace

std::string Summary::setting() const {
  const Configuration& of = configuration();
  std::vector<std::string> phrases;
  if (!of.host.kernel.empty()) {
    phrases.push_back(fmt::format("Linux {}{}", of.short_kernel(),
                                  of.host.mediated ? " with the mediated PMU" : ""));
  }
  if (!of.qemu().empty()) phrases.push_back(of.host.direct_vmm ? "no QEMU" : "QEMU " + of.qemu());
  phrases.insert(phrases.end(), remarks.begin(), remarks.end());
  return on_one_line(joined(phrases, ", "));
}

Overview::~Overview() = default;

Overview::Overview(const Matrix& matrix) : rows_(matrix.rows()) {
  for (const Column* column : in_order(matrix.columns())) {
    summaries_.push_back({column, conformance_of(*column, rows_), column->configuration.remarks(),
                          matrix.columns().size() <= few_columns});
  }
  SummaryGroup all;
  for (Summary& summary : summaries_) all.push_back(&summary);
  const auto label = [](const Summary& one) { return one.configuration().cpu() + one.setting(); };
  for (const auto& [words, alike] : grouped(all, label)) tell_apart(alike);
  if (all.size() <= few_columns) return;

  const bool has_a_lab_cpu = std::ranges::any_of(summaries_, [](const Summary& summary) {
    return summary.configuration().host.emulated && !summary.configuration().is_a_control();
  });
  const auto cpu_and_mode = [](const Summary& summary) {
    const Configuration& of = summary.configuration();
    return fmt::format("{} {} {} {}", of.cpu(), of.host.mediated, of.host.direct_vmm,
                       of.guest_model);
  };
  for (const auto& [words, group] : grouped(all, cpu_and_mode)) {
    choose_leaders(group, has_a_lab_cpu && group.front()->configuration().is_a_control());
  }
}

}  // namespace vpmu
