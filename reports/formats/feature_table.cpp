// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/formats/feature_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/json_value.hpp"
#include "harness/base/text.hpp"
#include "reports/analysis/overview.hpp"

namespace vpmu {
namespace {

class FeatureWriter : public ReportWriter {
 public:
  explicit FeatureWriter(std::optional<std::string> only) : only_(std::move(only)) {}
  std::string add(const Results& run) override {
    matrix_.add(run);
    return "";
  }

 protected:
  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  [[nodiscard]] bool has_one_feature() const { return only_.has_value(); }
  [[nodiscard]] bool is_wanted(const Conformance& one) const {
    return !only_ || one.feature->name == *only_;
  }

 private:
  std::optional<std::string> only_;
  Matrix matrix_;
};

class FeatureText : public FeatureWriter {
 public:
  using FeatureWriter::FeatureWriter;

  std::string finish() override {
    const Overview overview(matrix());
    std::string text;
    for (std::span<const Summary> rest = overview.summaries(); !rest.empty();) {
      const std::string cpu = rest.front().configuration().cpu();
      std::size_t size = 1;
      while (size < std::min(rest.size(), widest) && rest[size].configuration().cpu() == cpu)
        ++size;
      text += fmt::format("{}What works on {}\n{}", text.empty() ? "" : "\n", on_one_line(cpu),
                          table_of(rest.first(size)));
      rest = rest.subspan(size);
    }
    if (!notes_.empty()) text += '\n';
    for (std::size_t index = 0; index < notes_.size(); ++index) {
      text += fmt::format("  [{}] {}\n", index + 1, notes_[index]);
    }
    return text;
  }

 private:
  static constexpr std::size_t widest = 3;        // This many columns fit a terminal.
  static constexpr std::size_t most_unknown = 5;  // A cell names at most this many new failures.

  std::string table_of(std::span<const Summary> summaries) {
    std::string key;
    std::vector<TextColumn> columns{{""}};
    for (const Conformance& one : summaries.front().features) {
      if (!is_wanted(one)) continue;
      columns[0].push_back(fmt::format("  {}", one.feature->title));
      for (const Row& row : listed_tests(one)) columns[0].push_back("  - " + on_one_line(row.id));
    }
    for (const Summary& summary : summaries) {
      const std::string letter(1, static_cast<char>('A' + columns.size() - 1));
      key += fmt::format("  {}: {}\n", letter, on_one_line(heading_of(summary)));
      TextColumn& cells = columns.emplace_back(1, letter);
      for (const Conformance& one : summary.features) {
        if (!is_wanted(one)) continue;
        cells.push_back(cell_of(one));
        for (const Row& row : listed_tests(one))
          cells.emplace_back(marks.at(mark_of(summary.column->cell(row))).name);
      }
    }
    return key + side_by_side(columns);
  }

  [[nodiscard]] std::span<const Row> listed_tests(const Conformance& one) const {
    return has_one_feature() ? one.tests : std::span<const Row>();
  }

  static std::string heading_of(const Summary& summary) {
    const Column& column = *summary.column;
    std::vector<std::string> phrases{summary.setting()};
    phrases.insert(phrases.end(), column.hosts.begin(), column.hosts.end());
    if (column.runs > 1) phrases.push_back(fmt::format("{} runs", column.runs));
    phrases.push_back(column.started.substr(0, column.started.find('T')));
    std::erase(phrases, "");
    return joined(phrases, ", ");
  }

  std::string cell_of(const Conformance& one) {
    std::set<std::size_t> numbers;
    // A feature without tests gets no note, or most rows would have one after a run of one topic.
    if (!one.reason.empty() && one.ran > 0) numbers.insert(number_of(one.reason));
    std::size_t unknown = 0;
    for (const Shortfall& shortfall : one.shortfalls) {
      if (fails_the_run(shortfall.status) && ++unknown > most_unknown) continue;
      numbers.insert(number_of(shortfall.sentence));
    }
    if (unknown > most_unknown) {
      numbers.insert(number_of(fmt::format(
          "{} more tests fail or could not be judged: see 'vpmucheck features --feature {}'.",
          unknown - most_unknown, one.feature->name)));
    }
    const char* name = words_for(one.support).name;
    if (one.support == Support::works) return fmt::format("{} ({} passed)", name, one.passed);
    std::vector<std::string> notes;
    for (const std::size_t number : numbers) notes.push_back(std::to_string(number));
    return notes.empty() ? name : fmt::format("{} [{}]", name, joined(notes, ","));
  }

  std::size_t number_of(const std::string& note) {
    const auto [known, is_new] = numbers_.emplace(note, notes_.size() + 1);
    if (is_new) notes_.push_back(note);
    return known->second;
  }

  std::vector<std::string> notes_;
  std::map<std::string, std::size_t> numbers_;
};

class FeatureJson : public FeatureWriter {
 public:
  using FeatureWriter::FeatureWriter;

  std::string finish() override {
    const Overview overview(matrix());
    JsonValue hosts = JsonValue::array();
    for (const Summary& summary : overview.summaries()) hosts.push_back(json_of(summary));
    return json_for_output(
        JsonValue::object({{"format", features_format}, {"hosts", std::move(hosts)}}));
  }

 private:
  [[nodiscard]] JsonValue json_of(const Summary& summary) const {
    const Column& column = *summary.column;
    const Configuration& of = column.configuration;
    JsonValue verdicts = JsonValue::array();
    for (const Conformance& one : summary.features) {
      if (is_wanted(one)) verdicts.push_back(json_of(one, column));
    }
    return JsonValue::object({{"id", column.ids.front()},
                              {"emulated", of.host.emulated},
                              {"cpu", of.cpu()},
                              {"kernel", of.host.kernel},
                              {"mediated", of.host.mediated},
                              {"qemu", of.qemu()},
                              {"guest_cpu", of.guest_model},
                              {"remarks", summary.remarks},
                              {"hostnames", column.hosts},
                              {"runs", column.runs},
                              {"started", column.started},
                              {"warnings", column.warnings},
                              {"features", std::move(verdicts)}});
  }

  static JsonValue json_of(const Conformance& one, const Column& column) {
    JsonValue exceptions = JsonValue::array();
    for (const Shortfall& shortfall : one.shortfalls) {
      JsonValue ids = JsonValue::array();
      for (const Row* row : shortfall.tests) ids.push_back(row->id);
      exceptions.push_back(JsonValue::object({{"status", name_of(shortfall.status)},
                                              {"sentence", shortfall.sentence},
                                              {"link", shortfall.link},
                                              {"tests", std::move(ids)}}));
    }
    JsonValue tests = JsonValue::object();
    for (const Row& row : one.tests) {
      if (const auto status = column.cell(row).status) tests.set(row.id, name_of(*status));
    }
    return JsonValue::object({{"name", one.feature->name},
                              {"title", one.feature->title},
                              {"verdict", words_for(one.support).name},
                              {"reason", one.reason},
                              {"exceptions", std::move(exceptions)},
                              {"tests", std::move(tests)}});
  }
};

}  // namespace

std::unique_ptr<ReportWriter> feature_text_writer(const std::optional<std::string>& only) {
  return std::make_unique<FeatureText>(only);
}

std::unique_ptr<ReportWriter> feature_json_writer(const std::optional<std::string>& only) {
  return std::make_unique<FeatureJson>(only);
}

}  // namespace vpmu
