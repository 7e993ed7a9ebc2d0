// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/migration.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "reports/analysis/overview.hpp"
#include "reports/formats/feature_table.hpp"

namespace vpmu {
namespace {

constexpr std::array answer_names{"yes", "unknown", "no"};

enum class Need { at_least, same_if_any };

struct PmuRule {
  const char* key;  // of GuestPmu
  const char* what;
  Need need;
  const char* why;
  bool may_be_absent = false;  // with_implied_facts() adds it only where the guest has it
};

constexpr const char* counter_is_lost = "A counter that the guest uses may be gone.";
constexpr const char* wraps_elsewhere = "An armed counter would overflow at another count.";
constexpr const char* format_is_fixed = "KVM takes no other format than its host's.";

constexpr std::array pmu_rules{
    PmuRule{"version", "PMU version", Need::at_least, "The guest would lose global registers."},
    PmuRule{"general_counters", "general counters", Need::at_least, counter_is_lost},
    PmuRule{"general_width", "width of general counters", Need::same_if_any, wraps_elsewhere},
    PmuRule{"fixed_counters", "fixed counters", Need::at_least, counter_is_lost},
    PmuRule{"fixed_width", "width of fixed counters", Need::same_if_any, wraps_elsewhere},
    PmuRule{"architectural_events", "architectural events", Need::at_least,
            "An event that the guest counts may be gone."},
    PmuRule{"pdcm", "pdcm", Need::at_least, "Without it, the guest has no PERF_CAPABILITIES.",
            true},
    PmuRule{"full_width_writes", "PERF_CAPABILITIES: full-width writes", Need::at_least,
            "The guest's writes to its counters would fault."},
    PmuRule{"lbr", "PERF_CAPABILITIES: LBR", Need::at_least, "The branch records would be gone."},
    PmuRule{"lbr_format", "PERF_CAPABILITIES: LBR format", Need::same_if_any, format_is_fixed,
            true},
    PmuRule{"pebs_format", "PERF_CAPABILITIES: PEBS format", Need::same_if_any, format_is_fixed},
};

// Earlier results have only three fields of PERF_CAPABILITIES. Any of them shows pdcm.
GuestPmu with_implied_facts(GuestPmu pmu) {
  if (const auto whole = pmu.find("perf_capabilities"); whole != pmu.end()) {
    const unsigned format = Capabilities{.perf_capabilities = whole->second}.lbr_format();
    if (format != 0) pmu["lbr_format"] = format;
  }
  for (const char* field : {"full_width_writes", "lbr", "pebs_format"}) {
    if (pmu.contains(field) && pmu.at(field) != 0) pmu.emplace("pdcm", 1);
  }
  return pmu;
}

// A test of a part of the PMU does not bear on a guest that lacks that part.
struct PartUnderTest {
  std::string_view test;
  const char* key;  // of GuestPmu
  unsigned least;   // the value from which the guest has the part
};

constexpr std::array parts_under_test{
    PartUnderTest{"Migration.KeepsGlobalControl", "version", 2},
    PartUnderTest{"Migration.KeepsAFlaggedOverflow", "version", 2},
    PartUnderTest{"Migration.KeepsPebsSettings", "pebs_format", 1}};

bool bears_on(const GuestPmu& guest, const std::string& id) {
  const auto* part = std::ranges::find(parts_under_test, id, &PartUnderTest::test);
  return part == parts_under_test.end() || !guest.contains(part->key) ||
         guest.at(part->key) >= part->least;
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
      : from_(from), to_(to), test_ids_(test_ids), check_(check) {}

  void judge() {
    const HostInfo& from = from_.configuration().host;
    const HostInfo& to = to_.configuration().host;
    if (from.cpu.empty() || to.cpu.empty()) {
      return add(Answer::unknown, "evidence", "A host did not report.");
    }
    differ(Answer::no, "vendor", from.vendor, to.vendor, "The PMUs have no register in common.");
    if (from.vendor == to.vendor) compare_pmus();
    compare_vmms(from, to);
    differ(Answer::yes, "CPU", from.cpu, to.cpu,
           "A model's own event codes may mean other events.");
    differ(Answer::yes, "Linux", from.describe_kernel(), to.describe_kernel(), "");
    if (from.emulated != to.emulated) {
      add(Answer::unknown, "evidence", "An emulated host says nothing of a real one.");
    }
    take_verdicts();
    name_tests_without_a_verdict();
  }

 private:
  void compare_pmus() {
    const GuestPmu from = with_implied_facts(from_.configuration().guest_pmu);
    const GuestPmu to = with_implied_facts(to_.configuration().guest_pmu);
    if (from.empty())
      add(Answer::unknown, "evidence", "A's results do not describe a guest's PMU.");
    if (to.empty()) add(Answer::unknown, "evidence", "B's results do not describe a guest's PMU.");
    for (const PmuRule& rule : pmu_rules) {
      if (from.contains(rule.key) != to.contains(rule.key) && !rule.may_be_absent &&
          !from.empty() && !to.empty()) {
        add(Answer::unknown, rule.what, "Only one side's results record this.");
      }
      if (!from.contains(rule.key) || !to.contains(rule.key)) continue;
      const unsigned had = from.at(rule.key);
      const unsigned has = to.at(rule.key);
      const char* why = rule.why;
      bool blocks = rule.need == Need::at_least ? has < had : had != 0;
      if (rule.key == std::string_view("version") && had == 1 && has > 1) {
        blocks = true;
        why = "The guest has never set the global control, which would now govern its counters.";
      }
      differ(blocks ? Answer::no : Answer::yes, rule.what, std::to_string(had), std::to_string(has),
             blocks ? why : "");
    }
    compare_events(from, to);
    compare_capabilities(from, to);
  }

  // B may have as many architectural events as A, and still lack one of A's.
  void compare_events(const GuestPmu& from, const GuestPmu& to) {
    constexpr const char* key = "architectural_event_mask";
    if (!from.contains(key) || !to.contains(key) || (from.at(key) & ~to.at(key)) == 0) return;
    differ(Answer::no, "mask of architectural events", fmt::format("{:#x}", from.at(key)),
           fmt::format("{:#x}", to.at(key)), "An event that the guest counts may be gone.");
  }

  void compare_capabilities(const GuestPmu& from, const GuestPmu& to) {
    constexpr const char* key = "perf_capabilities";
    if (from.contains(key) && to.contains(key)) {
      constexpr unsigned formats = 0xf3f;  // which have rules of their own
      const bool blocks = (from.at(key) & ~to.at(key) & ~formats) != 0;
      differ(blocks ? Answer::no : Answer::yes, "PERF_CAPABILITIES",
             fmt::format("{:#x}", from.at(key)), fmt::format("{:#x}", to.at(key)),
             blocks ? "KVM refuses a bit that it does not offer." : "");
    } else if (from.contains("pdcm") && from.at("pdcm") != 0 && !to.empty()) {
      add(Answer::yes, "PERF_CAPABILITIES",
          "Only some of its fields were compared, as older results do not hold it whole.");
    }
  }

  void compare_vmms(const HostInfo& from, const HostInfo& to) {
    const auto series = [](const Version& qemu) { return Version{{qemu.parts[0], qemu.parts[1]}}; };
    const std::string had = from_.configuration().qemu();
    const std::string has = to_.configuration().qemu();
    if (from.direct_vmm != to.direct_vmm) {
      return differ(Answer::no, "QEMU", had, has, "A guest cannot move to another VMM.");
    }
    const bool is_older = series(to.qemu) < series(from.qemu);
    differ(is_older ? Answer::no : Answer::yes, "QEMU", had, has,
           is_older ? "B lacks A's default machine type, which the tested guests had." : "");
    // QEMU's e68ec298090 made the change, and 6529f31e0dcc undid it for older machine types.
    constexpr Version hides_pdcm{{10, 1}};
    if (from.vendor == "intel" && (from.qemu < hides_pdcm) != (to.qemu < hides_pdcm)) {
      const auto rule = [&](const Version& qemu) { return qemu < hides_pdcm ? "kept" : "hidden"; };
      differ(Answer::yes, "QEMU's pdcm without a PMU", rule(from.qemu), rule(to.qemu),
             "QEMU 10.1 changed this, so libvirt may refuse a guest whose PMU is off.");
    }
  }

  // Each host was tested only against itself, and what it loses there it loses on the way too.
  void take_verdicts() {
    std::map<std::pair<Answer, std::string>, std::vector<const char*>> sides;
    for (const auto& [side, summary] : {std::pair{"A", &from_}, {"B", &to_}}) {
      const Conformance& migration = migration_in(*summary);
      const Answer answer = migration.support == Support::broken ? Answer::no : Answer::yes;
      if (!migration.reason.empty()) sides[{Answer::unknown, migration.reason}].push_back(side);
      for (const Shortfall& shortfall : migration.shortfalls) {
        if (shortfall.status == Status::fail || shortfall.status == Status::known_fail)
          sides[{answer, shortfall.sentence}].push_back(side);
      }
    }
    for (const auto& [point, names] : sides) {
      constexpr std::array verdicts{"has an exception", "was not tested", "is broken"};
      add(point.first,
          fmt::format("live migration {} on {}", verdicts.at(static_cast<std::size_t>(point.first)),
                      fmt::join(names, " and ")),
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
    std::erase_if(ids,
                  [&](const auto& id) { return !bears_on(from_.configuration().guest_pmu, id); });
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
        add(Answer::unknown, fmt::format("not judged on {}", side),
            fmt::format("{} ({}).", fmt::join(tests, ", "), cause));
      }
    }
  }

  void differ(Answer answer, const std::string& what, const std::string& from,
              const std::string& to, const std::string& why) {
    if (from == to) return;
    check_.points.push_back({answer, from_.configuration().guest_model, what, from, to, why});
  }

  void add(Answer answer, const std::string& what, const std::string& why) {
    check_.points.push_back({answer, from_.configuration().guest_model, what, "", "", why});
  }

  const Summary& from_;
  const Summary& to_;
  const std::vector<std::string>& test_ids_;
  MigrationCheck& check_;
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
    check.points.push_back({Answer::unknown, guest_model,
                            fmt::format("not judged on {}", other_name), "", "",
                            fmt::format("It did not run the guest CPU {}.", guest_model)});
  }
}

std::string heading_of(const Overview& overview) {
  const Summary& first = overview.summaries().front();
  return on_one_line(fmt::format("{}, {}", first.configuration().cpu(), first.setting()));
}

}  // namespace

Answer MigrationCheck::answer() const {
  return points.empty() ? Answer::yes : std::ranges::max(points, {}, &Point::answer).answer;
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
        {Answer::unknown, "", "evidence", "", "", "The two have run no guest CPU in common."});
  }
  std::ranges::stable_sort(check.points, std::greater(), &MigrationCheck::Point::answer);
  return check;
}

std::string to_text(const MigrationCheck& check) {
  constexpr std::array headings{"Also note", "What is not known", "What stands in the way"};
  constexpr std::array answers{"Yes: a guest's PMU can move from A to B",
                               "Unknown: these results do not show that a guest's PMU can move "
                               "from A to B",
                               "No: a guest's PMU cannot move from A to B"};
  std::string text = fmt::format("A: {}\nB: {}\n", check.from, check.to);
  const bool has_several_guests = std::ranges::any_of(check.points, [&](const auto& point) {
    return point.guest_model != check.points.front().guest_model;
  });
  std::optional<Answer> under;
  for (const MigrationCheck::Point& point : check.points) {
    if (std::exchange(under, point.answer) != point.answer)
      text += fmt::format("\n{}:\n", headings.at(static_cast<std::size_t>(point.answer)));
    std::string line = point.what;
    if (has_several_guests) line += fmt::format(" [{}]", point.guest_model);
    if (point.from != point.to) line += fmt::format(": {} -> {}", point.from, point.to);
    if (!point.why.empty()) line += (point.from != point.to ? ". " : ": ") + point.why;
    text += fmt::format("  {}\n", on_one_line(line));
  }
  return fmt::format("{}\n{}{}.\n", text, answers.at(static_cast<std::size_t>(check.answer())),
                     check.emulated ? " (emulated)" : "");
}

std::string migration_as_json(const MigrationCheck& check) {
  const auto name = [](Answer answer) { return answer_names.at(static_cast<std::size_t>(answer)); };
  nlohmann::json points = nlohmann::json::array();
  for (const MigrationCheck::Point& point : check.points) {
    points.push_back({{"answer", name(point.answer)},
                      {"guest_cpu", point.guest_model},
                      {"what", point.what},
                      {"from", point.from},
                      {"to", point.to},
                      {"why", point.why}});
  }
  return json_for_output({{"format", features_format},
                          {"answer", name(check.answer())},
                          {"emulated", check.emulated},
                          {"from", check.from},
                          {"to", check.to},
                          {"points", std::move(points)}});
}

}  // namespace vpmu
