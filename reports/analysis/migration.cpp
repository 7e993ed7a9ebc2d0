// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/migration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/arch/architecture.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/json_value.hpp"
#include "harness/base/sorting.hpp"
#include "harness/base/text.hpp"
#include "reports/analysis/overview.hpp"
#include "reports/formats/feature_table.hpp"

namespace vpmu {
namespace {

struct AnswerWords {
  MigrationAnswer value;
  const char* name;
  const char* state_of_migration;  // These words follow "live migration".
  const char* heading;
  const char* conclusion;
};
constexpr std::array answer_words{
    AnswerWords{MigrationAnswer::yes, "yes", "has an exception", "Also note",
                "Yes: a guest's PMU can move from A to B"},
    AnswerWords{MigrationAnswer::unknown, "unknown", "was not tested", "What is not known",
                "Unknown: these results do not show that a guest's PMU can move from A to B"},
    AnswerWords{MigrationAnswer::no, "no", "is broken", "What stands in the way",
                "No: a guest's PMU cannot move from A to B"}};

const AnswerWords& words_for(MigrationAnswer answer) { return row_for(answer_words, answer); }

// Returns null for an architecture that this program does not know.
const arch::GuestPmuRules* pmu_rules_of(const HostInfo& host) {
  for (const arch::Architecture* architecture : arch::architectures()) {
    if (architecture->names().uname == host.architecture) return &architecture->guest_pmu_rules();
  }
  return nullptr;
}

constexpr std::string_view migration_feature = "live-migration";

const Conformance& migration_in(const Summary& summary) {
  return *std::ranges::find(summary.features, migration_feature,
                            [](const Conformance& one) { return one.feature->name; });
}

// Returns nothing if the test passed or failed.
std::optional<std::string> why_not_judged(const Summary& summary, const std::string& id) {
  const std::span<const Row> rows = migration_in(summary).tests;
  const auto row = std::ranges::find(rows, id, &Row::id);
  const Cell cell = row != rows.end() ? summary.column->cell(*row) : Cell();
  if (!cell.status) return "did not run";
  if (cell.status != Status::skip && cell.status != Status::error) return std::nullopt;
  std::string outcome = cell.status == Status::skip ? "skipped" : "error";
  if (cell.evidence->messages.empty()) return outcome;
  const std::string& message = cell.evidence->messages.front();
  return outcome + ": " + message.substr(0, message.find('\n'));
}

class MigrationJudge {
 public:
  MigrationJudge(const Summary& from, const Summary& to, const std::vector<std::string>& test_ids,
                 MigrationCheck& check)
      : from_(from),
        to_(to),
        test_ids_(test_ids),
        check_(check),
        rules_(pmu_rules_of(from.configuration().host)) {}

  void judge() {
    const HostInfo& from = from_.configuration().host;
    const HostInfo& to = to_.configuration().host;
    if (from.cpu.empty() || to.cpu.empty()) {
      return add(MigrationAnswer::unknown, "evidence", "A host did not report.");
    }
    constexpr const char* unrelated = "The PMUs have no register in common.";
    differ(MigrationAnswer::no, "architecture", from.architecture, to.architecture, unrelated);
    differ(MigrationAnswer::no, "vendor", from.vendor, to.vendor, unrelated);
    if (from.architecture == to.architecture && from.vendor == to.vendor) compare_pmus();
    compare_vmms(from, to);
    differ(MigrationAnswer::yes, "CPU", from.cpu, to.cpu,
           "A model's own event codes may mean other events.");
    differ(MigrationAnswer::yes, "Linux", from.describe_kernel(), to.describe_kernel(), "");
    if (from.emulated != to.emulated) {
      add(MigrationAnswer::unknown, "evidence", "An emulated host says nothing of a real one.");
    }
    take_verdicts();
    name_tests_without_a_verdict();
  }

 private:
  void compare_pmus() {
    const GuestPmu& from = from_.configuration().guest_pmu;
    const GuestPmu& to = to_.configuration().guest_pmu;
    if (from.empty())
      add(MigrationAnswer::unknown, "evidence", "A's results do not describe a guest's PMU.");
    if (to.empty())
      add(MigrationAnswer::unknown, "evidence", "B's results do not describe a guest's PMU.");
    if (rules_ != nullptr) return add_points(rules_->compare_pmus(from, to));
    add(MigrationAnswer::unknown, "evidence",
        "This vpmucheck does not know the hosts' architecture.");
  }

  void compare_vmms(const HostInfo& from, const HostInfo& to) {
    const auto series = [](const Version& qemu) { return Version{{qemu.parts[0], qemu.parts[1]}}; };
    const std::string had = from_.configuration().qemu();
    const std::string has = to_.configuration().qemu();
    if (from.direct_vmm != to.direct_vmm) {
      return differ(MigrationAnswer::no, "QEMU", had, has, "A guest cannot move to another VMM.");
    }
    const bool is_older = series(to.qemu) < series(from.qemu);
    differ(is_older ? MigrationAnswer::no : MigrationAnswer::yes, "QEMU", had, has,
           is_older ? "B lacks A's default machine type, which the tested guests had." : "");
    if (rules_ != nullptr) add_points(rules_->compare_qemus(from, to));
  }

  // Each host was tested only by migrations to itself. What it loses in those, it also loses in a
  // migration to another host.
  void take_verdicts() {
    std::map<std::pair<MigrationAnswer, std::string>, std::vector<std::string>> sides;
    for (const auto& [side, summary] : {std::pair{"A", &from_}, {"B", &to_}}) {
      const Conformance& migration = migration_in(*summary);
      const MigrationAnswer answer =
          migration.support == Support::broken ? MigrationAnswer::no : MigrationAnswer::yes;
      if (!migration.reason.empty())
        sides[{MigrationAnswer::unknown, migration.reason}].emplace_back(side);
      for (const Shortfall& shortfall : migration.shortfalls) {
        if (shortfall.status == Status::fail || shortfall.status == Status::known_fail)
          sides[{answer, shortfall.sentence}].emplace_back(side);
      }
    }
    for (const auto& [point, names] : sides) {
      add(point.first,
          fmt::format("live migration {} on {}", words_for(point.first).state_of_migration,
                      joined(names, " and ")),
          point.second);
    }
  }

  // The results may have tests that this program lacks, and those count too.
  [[nodiscard]] std::set<std::string> tests_that_bear_on_the_move() const {
    std::set<std::string> ids;
    for (const std::string& id : test_ids_) {
      if (membership_of(id).feature->name == migration_feature) ids.insert(id);
    }
    for (const Summary* summary : {&from_, &to_}) {
      for (const Row& row : migration_in(*summary).tests) ids.insert(row.id);
    }
    // The guest that moves is A's, and it gains no part of B's PMU.
    std::erase_if(ids, [&](const std::string& id) {
      return rules_ != nullptr && !rules_->test_bears_on(from_.configuration().guest_pmu, id);
    });
    return ids;
  }

  void name_tests_without_a_verdict() {
    const std::set<std::string> ids = tests_that_bear_on_the_move();
    for (const auto& [side, summary] : {std::pair{"A", &from_}, {"B", &to_}}) {
      std::map<std::string, std::vector<std::string>> by_cause;
      for (const std::string& id : ids) {
        if (const auto cause = why_not_judged(*summary, id)) by_cause[*cause].push_back(id);
      }
      for (const auto& [cause, tests] : by_cause) {
        add(MigrationAnswer::unknown, fmt::format("not judged on {}", side),
            fmt::format("{} ({}).", joined(tests, ", "), cause));
      }
    }
  }

  void differ(MigrationAnswer answer, const std::string& what, const std::string& from,
              const std::string& to, const std::string& why) {
    if (from != to) add_point({answer, what, from, to, why});
  }

  void add(MigrationAnswer answer, const std::string& what, const std::string& why) {
    add_point({answer, what, "", "", why});
  }

  void add_points(const std::vector<MigrationPoint>& points) {
    for (const MigrationPoint& point : points) add_point(point);
  }

  void add_point(const MigrationPoint& point) {
    check_.points.push_back(point);
    check_.points.back().guest_model = from_.configuration().guest_model;
  }

  const Summary& from_;
  const Summary& to_;
  const std::vector<std::string>& test_ids_;
  MigrationCheck& check_;
  const arch::GuestPmuRules* rules_;
};

using ByGuestModel = std::map<std::string, const Summary*>;

ByGuestModel by_guest_model(const Overview& overview, const char* side) {
  ByGuestModel summaries;
  for (const Summary& summary : overview.summaries()) {
    const Configuration& first = overview.summaries().front().configuration();
    if (summaries.emplace(summary.configuration().guest_model, &summary).second &&
        summary.configuration().cpu() == first.cpu()) {
      continue;
    }
    throw SetupError("{} has the results of hosts that differ; give one host's results.json", side);
  }
  return summaries;
}

void name_unpaired_guests(const ByGuestModel& one_side, const ByGuestModel& other_side,
                          const char* other_name, MigrationCheck& check) {
  for (const auto& [guest_model, summary] : one_side) {
    if (guest_model.empty() || other_side.contains(guest_model)) continue;
    check.points.push_back({MigrationAnswer::unknown, fmt::format("not judged on {}", other_name),
                            "", "", fmt::format("It did not run the guest CPU {}.", guest_model),
                            guest_model});
  }
}

std::string heading_of(const Overview& overview) {
  const Summary& first = overview.summaries().front();
  return on_one_line(fmt::format("{}, {}", first.configuration().cpu(), first.setting()));
}

}  // namespace

MigrationAnswer MigrationCheck::answer() const {
  MigrationAnswer worst = MigrationAnswer::yes;
  for (const MigrationPoint& point : points) worst = std::max(worst, point.answer);
  return worst;
}

MigrationCheck check_migration(const Matrix& from, const Matrix& to,
                               const std::vector<std::string>& test_ids) {
  const Overview source(from);
  const Overview destination(to);
  const auto sources = by_guest_model(source, "A");
  const auto destinations = by_guest_model(destination, "B");
  MigrationCheck check{.emulated = sources.begin()->second->configuration().host.emulated ||
                                   destinations.begin()->second->configuration().host.emulated,
                       .from = heading_of(source),
                       .to = heading_of(destination)};
  bool has_a_pair = false;
  for (const auto& [guest_model, summary] : sources) {
    if (!destinations.contains(guest_model)) continue;
    MigrationJudge(*summary, *destinations.at(guest_model), test_ids, check).judge();
    has_a_pair = true;
  }
  name_unpaired_guests(sources, destinations, "B", check);
  name_unpaired_guests(destinations, sources, "A", check);
  if (!has_a_pair) {
    check.points.push_back(
        {MigrationAnswer::unknown, "evidence", "", "", "The two have run no guest CPU in common."});
  }
  sort_stably(check.points, [](const MigrationPoint& one, const MigrationPoint& other) {
    return one.answer > other.answer;
  });
  return check;
}

std::string to_text(const MigrationCheck& check) {
  std::string text = fmt::format("A: {}\nB: {}\n", check.from, check.to);
  const bool has_several_guests = std::ranges::any_of(check.points, [&](const auto& point) {
    return point.guest_model != check.points.front().guest_model;
  });
  std::optional<MigrationAnswer> under;
  for (const MigrationPoint& point : check.points) {
    if (std::exchange(under, point.answer) != point.answer)
      text += fmt::format("\n{}:\n", words_for(point.answer).heading);
    std::string line = point.what;
    if (has_several_guests) line += fmt::format(" [{}]", point.guest_model);
    if (point.from != point.to) line += fmt::format(": {} -> {}", point.from, point.to);
    if (!point.why.empty()) line += (point.from != point.to ? ". " : ": ") + point.why;
    text += fmt::format("  {}\n", on_one_line(line));
  }
  return fmt::format("{}\n{}{}.\n", text, words_for(check.answer()).conclusion,
                     check.emulated ? " (emulated)" : "");
}

std::string migration_as_json(const MigrationCheck& check) {
  JsonValue points = JsonValue::array();
  for (const MigrationPoint& point : check.points) {
    JsonValue json;
    json.set("answer", words_for(point.answer).name);
    json.set("guest_cpu", point.guest_model);
    json.set("what", point.what);
    json.set("from", point.from);
    json.set("to", point.to);
    json.set("why", point.why);
    points.push_back(std::move(json));
  }
  return json_for_output(JsonValue::object({{"format", features_format},
                                            {"answer", words_for(check.answer()).name},
                                            {"emulated", check.emulated},
                                            {"from", check.from},
                                            {"to", check.to},
                                            {"points", std::move(points)}}));
}

}  // namespace vpmu
