// SPDX-License-Identifier: GPL-2.0-or-later
// The Markdown report shows what works on each CPU model. It then says for each configuration what
// did not work, and why.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "reports/analysis/overview.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {
namespace {

std::string markdown_text(std::string_view raw) {
  std::string text;
  for (const char byte : without_controls(raw)) {
    if (std::string_view("\\`*_[]<>|&~").find(byte) != std::string_view::npos) text += '\\';
    text += byte == '\n' ? ' ' : byte;
  }
  return text;
}

// The cells are Markdown already.
std::string table_row(const std::vector<std::string>& cells) {
  return fmt::format("| {} |\n", joined(cells, " | "));
}

std::string table_head(const std::vector<std::string>& cells) {
  return table_row(cells) + table_row(std::vector<std::string>(cells.size(), "---"));
}

std::string anchor_of(const Summary& summary, const Conformance& one) {
  return fmt::format("{}-{}", summary.column->ids.front(), one.feature->name);
}

std::string name_with_hosts(const Summary& summary) {
  const std::set<std::string>& hosts = summary.column->hosts;
  const std::string cpu = summary.configuration().cpu();
  return markdown_text(
      hosts.empty() ? cpu : fmt::format("{}: {}", cpu, joined({hosts.begin(), hosts.end()}, ", ")));
}

std::string verdict_in_markdown(const Conformance& one) {
  const char* name = words_for(one.support).name;
  return one.support == Support::broken ? fmt::format("**{}**", name) : name;
}

std::string features_of_hosts(const std::vector<const Summary*>& summaries) {
  if (summaries.empty()) return "";
  std::vector<std::string> head{"CPU", "Software"};
  for (const Conformance& one : summaries.front()->features) head.emplace_back(one.feature->title);
  std::string table = '\n' + table_head(head);
  for (const Summary* summary : summaries) {
    std::vector<std::string> cells{name_with_hosts(*summary), markdown_text(summary->setting())};
    for (const Conformance& one : summary->features)
      cells.push_back(fmt::format("[{}](#{})", verdict_in_markdown(one), anchor_of(*summary, one)));
    table += table_row(cells);
  }
  return table;
}

std::string section_of(const Overview& overview, bool emulated) {
  std::vector<const Summary*> leading;
  std::vector<const Summary*> others;
  for (const Summary& summary : overview.summaries()) {
    if (summary.configuration().host.emulated == emulated)
      (summary.leads ? leading : others).push_back(&summary);
  }
  if (leading.empty() && others.empty())
    return emulated ? "" : "\nThere are no results from hardware.\n";
  return (emulated ? "\n## Emulated\n\nThese ran on an emulated PMU, and say nothing of silicon.\n"
                   : "\n## Hardware\n") +
         features_of_hosts(leading) + (others.empty() ? "" : "\nOther kernels and set-ups:\n") +
         features_of_hosts(others);
}

std::string markdown_legend() {
  std::string text = "\n## How to read it\n\n" + table_head({"Verdict", "Means"});
  for (const SupportWords& words : support_words) text += table_row({words.name, words.meaning});
  text += '\n' + table_head({"Feature", "Means"});
  for (const FeatureInfo& feature : features().first(features().size() - 1))
    text += table_row({markdown_text(feature.title), markdown_text(feature.meaning)});
  return text;
}

// Returns a text such as "12 pass, 1 known issue".
std::string counts_in(const Column& column, const Conformance& one) {
  std::array<std::size_t, marks.size()> counts{};
  for (const Row& row : one.tests) ++counts.at(mark_of(column.cell(row)));
  std::vector<std::string> phrases;
  for (std::size_t mark = 0; mark + 1 < marks.size(); ++mark) {
    if (counts.at(mark) > 0)
      phrases.push_back(fmt::format("{} {}", counts.at(mark), marks.at(mark).name));
  }
  return joined(phrases, ", ");
}

std::string item_for(const Column& column, const Shortfall& shortfall) {
  std::vector<std::string> phrases{shortfall.sentence};
  const auto add = [&phrases](const std::string& words) {
    if (!words.empty() && std::ranges::count(phrases, words) == 0) phrases.push_back(words);
  };
  std::vector<std::string> ids;
  for (const Row* row : shortfall.tests) {
    const Cell& cell = column.cell(*row);
    ids.push_back(row->id);
    add(cell.evidence->blame);
    if (!fails_the_run(shortfall.status)) continue;
    const std::string& hostname = column.witnesses[cell.witness].hostname;
    if (!hostname.empty()) add(fmt::format("Seen on {}.", hostname));
    if (cell.runs > 1) add(fmt::format("It failed {} of {} runs.", cell.failures, cell.runs));
    for (const std::string& message : cell.evidence->messages) add(message);
  }
  return fmt::format("  - {}\n",
                     markdown_text(fmt::format("{}: {}", joined(ids, ", "), joined(phrases, " "))));
}

std::string details_of(const Summary& summary) {
  const Column& column = *summary.column;
  std::string text =
      fmt::format("\n### {}, {}\n\nVerdict: {}. Passed: {}.", name_with_hosts(summary),
                  markdown_text(summary.setting()), column.verdict(), column.score());
  if (!column.started.empty()) {
    text += fmt::format(" {} at {}.",
                        column.runs > 1 ? fmt::format("{} runs, the last", column.runs) : "Run",
                        markdown_text(column.started));
  }
  text += '\n';
  for (const std::string& warning : column.warnings)
    text += fmt::format("\n**Warning:** {}\n", markdown_text(warning));
  text += '\n';
  for (const Conformance& one : summary.features) {
    text += fmt::format(R"(- <a id="{}"></a>{}: {}.)", anchor_of(summary, one), one.feature->title,
                        verdict_in_markdown(one));
    if (!one.reason.empty()) text += ' ' + markdown_text(one.reason);
    if (one.ran > 0)
      text += fmt::format(" [Tests](#tests-{}): {}.", one.feature->name, counts_in(column, one));
    text += '\n';
    for (const Shortfall& shortfall : one.shortfalls) text += item_for(column, shortfall);
    for (const Row& row : one.tests) {
      if (column.cell(row).status != Status::unexpected_pass) continue;
      text += fmt::format("  - {} passed despite a known issue: {}\n", markdown_text(row.id),
                          markdown_text(column.cell(row).evidence->known_issue));
    }
  }
  return text;
}

std::string tests_of_each_feature(const std::vector<Row>& rows) {
  std::string text = rows.empty() ? "" : "\n## The tests of each feature";
  const FeatureInfo* feature = nullptr;
  std::string topic;
  for (const Row& row : rows) {
    if (std::exchange(feature, row.membership.feature) != row.membership.feature) {
      text += fmt::format("\n\n### <a id=\"tests-{}\"></a>{}\n", feature->name, feature->title);
      topic.clear();
    }
    const std::size_t dot = row.id.find('.');
    const bool is_new_topic = row.id.compare(0, dot, topic) != 0;
    topic = row.id.substr(0, dot);
    text += is_new_topic ? fmt::format("\n- {}: ", markdown_text(topic)) : ", ";
    const std::string name = markdown_text(row.id.substr(dot + 1));
    text += row.membership.weight == Weight::basic ? name + " (basic)" : name;
  }
  return text + '\n';
}

class MarkdownWriter : public ReportWriter {
 public:
  std::string add(const Results& run) override {
    matrix_.add(run);
    return "";
  }

  std::string finish() override {
    const Overview overview(matrix_);
    std::string text = "# Conformance of KVM's guest PMU\n" + section_of(overview, false) +
                       section_of(overview, true) + markdown_legend() + "\n## Each configuration\n";
    for (const Summary& summary : overview.summaries()) text += details_of(summary);
    return text + tests_of_each_feature(overview.rows());
  }

 private:
  Matrix matrix_;
};

}  // namespace

std::unique_ptr<ReportWriter> markdown_writer(const ReportOptions& /*options*/) {
  return std::make_unique<MarkdownWriter>();
}

}  // namespace vpmu
