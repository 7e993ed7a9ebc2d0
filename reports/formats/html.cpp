// SPDX-License-Identifier: GPL-2.0-or-later
// The HTML report is one self-contained page. It consists of the files of reports/page, and of the
// matrix as JSON, which the page's script reads.
#include "harness/base/json_value.hpp"
#include "harness/base/text.hpp"
#include "reports/analysis/overview.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {
namespace {

// Only "<" can end a script element, or open a comment in it.
std::string escaped_for_a_script(std::string_view json) {
  std::string text;
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos;) {
    text.append(json.substr(0, at)).append("\\u003c");
    json.remove_prefix(at + 1);
  }
  return text.append(json);
}

JsonValue json_tuple(const auto&... items) {
  JsonValue tuple;
  (tuple.push_back(items), ...);
  return tuple;
}

// A value that many cells have in common is stored once, in the list "shared", and the cells hold
// its index.
class PageData {
 public:
  explicit PageData(const Matrix& matrix) : matrix_(matrix), overview_(matrix) {}

  std::string text() && {
    JsonValue data = legends();
    JsonValue rows = JsonValue::array();
    for (const Row& row : overview_.rows()) rows.push_back(json_of(row));
    data.set("rows", std::move(rows));
    JsonValue columns = JsonValue::array();
    for (const Summary& summary : overview_.summaries()) columns.push_back(json_of(summary));
    data.set("columns", std::move(columns));
    data.set("pieces", matrix_.store().pieces());

    // The shared values are JSON already. The table starts with the empty text, which becomes null.
    std::string shared = "[null";
    for (const std::string& value : shared_.texts()) {
      if (!value.empty()) shared.append(",").append(value);
    }
    return escaped_for_a_script(data.text_with_member("shared", shared + ']'));
  }

 private:
  static JsonValue legends() {
    JsonValue mark_list;
    for (const Mark& mark : marks) {
      mark_list.push_back(
          JsonValue::object({{"name", mark.name}, {"meaning", mark.meaning}, {"sign", mark.sign}}));
    }
    JsonValue verdict_list;
    for (const SupportWords& words : support_words)
      verdict_list.push_back(JsonValue::object({{"name", words.name}, {"meaning", words.meaning}}));
    JsonValue feature_list;
    for (const FeatureInfo& feature : features()) {
      feature_list.push_back(JsonValue::object(
          {{"name", feature.name}, {"title", feature.title}, {"meaning", feature.meaning}}));
    }
    return JsonValue::object({{"marks", std::move(mark_list)},
                              {"verdicts", std::move(verdict_list)},
                              {"features", std::move(feature_list)}});
  }

  static JsonValue json_of(const Row& row) {
    return JsonValue::object({{"id", row.id},
                              {"word", shell_word(row.id)},
                              {"feature", row.membership.feature - features().data()},
                              {"basic", row.membership.weight == Weight::basic},
                              {"area", name_of(row.area)},
                              {"summary", row.summary},
                              {"authority", row.authority}});
  }

  JsonValue json_of(const Summary& summary) {
    const Column& column = *summary.column;
    const Configuration& of = column.configuration;
    std::vector<std::uint32_t> verdicts;
    for (const Conformance& one : summary.features) verdicts.push_back(share(json_of(one)));
    JsonValue witnesses;
    for (const Witness& witness : column.witnesses) witnesses.push_back(json_of(witness));
    JsonValue json = JsonValue::object({{"ids", column.ids},
                                        {"emulated", of.host.emulated},
                                        {"cpu", of.cpu()},
                                        {"kernel", of.short_kernel()},
                                        {"mediated", of.host.mediated},
                                        {"noise", of.host.noise_seed.has_value()},
                                        {"qemu", of.qemu()},
                                        {"guest", of.guest_model},
                                        {"remarks", summary.remarks},
                                        {"setting", summary.setting()},
                                        {"leads", summary.leads},
                                        {"attention", column.needs_attention()},
                                        {"started", column.started},
                                        {"facts", of.facts},
                                        {"hosts", column.hosts},
                                        {"warnings", column.warnings},
                                        {"runs", column.runs},
                                        {"verdict", column.verdict()},
                                        {"score", column.score()},
                                        {"features", verdicts},
                                        {"witnesses", std::move(witnesses)}});
    add_cells(column, json);
    return json;
  }

  JsonValue json_of(const Witness& witness) {
    const Rerun& rerun = witness.rerun;
    const std::uint32_t commands = share(
        JsonValue::object({{"run", rerun.run}, {"replay", rerun.replay}, {"needs", rerun.needs}}));
    return JsonValue::object({{"started", witness.started},
                              {"hostname", witness.hostname},
                              {"revision", witness.revision},
                              {"differences", witness.differences},
                              {"rerun", commands}});
  }

  // The three lists have an entry for each row. The three objects have the indices of rows as keys.
  void add_cells(const Column& column, JsonValue& json) {
    std::string signs;
    std::vector<std::uint32_t> witnesses;
    std::vector<std::uint32_t> evidence;
    JsonValue listings = JsonValue::object();
    JsonValue rates = JsonValue::object();
    JsonValue commands = JsonValue::object();
    for (const Row& row : overview_.rows()) {
      const Cell& cell = column.cell(row);
      const std::string index = std::to_string(signs.size());
      if (cell.listing != nullptr)
        listings.set(index, json_tuple(cell.listing->is_reproducer, cell.listing->pieces));
      if (cell.runs > 1 && cell.failures > 0)
        rates.set(index, json_tuple(cell.failures, cell.runs));
      if (cell.command != 0) commands.set(index, cell.command);
      signs += static_cast<char>('0' + mark_of(cell));
      witnesses.push_back(cell.witness);
      evidence.push_back(number_of(column.evidence(row)));
    }
    json.set("listings", std::move(listings));
    json.set("rates", std::move(rates));
    json.set("commands", std::move(commands));
    json.set("marks", share(signs));
    json.set("witness", share(witnesses));
    json.set("evidence", share(evidence));
  }

  [[nodiscard]] JsonValue json_of(const Conformance& one) const {
    JsonValue shortfalls = JsonValue::array();
    for (const Shortfall& shortfall : one.shortfalls) {
      JsonValue rows = JsonValue::array();
      for (const Row* row : shortfall.tests) rows.push_back(row - overview_.rows().data());
      shortfalls.push_back(JsonValue::object({{"status", name_of(shortfall.status)},
                                              {"sentence", shortfall.sentence},
                                              {"link", shortfall.link},
                                              {"rows", std::move(rows)}}));
    }
    return JsonValue::object({{"verdict", static_cast<int>(one.support)},
                              {"reason", one.reason},
                              {"passed", one.passed},
                              {"shortfalls", std::move(shortfalls)}});
  }

  std::uint32_t number_of(const CellEvidence* evidence) {
    if (evidence == nullptr) return 0;
    const auto [known, is_new] = evidence_numbers_.try_emplace(evidence);
    if (!is_new) return known->second;
    JsonValue json = JsonValue::object();
    JsonValue checks;
    for (const CheckResult& one : evidence->check_results)
      checks.push_back(json_tuple(one.right, one.step, one.observed, one.expected, one.allowed));
    if (!evidence->check_results.empty()) json.set("findings", std::move(checks));
    const auto add = [&json](const char* name, const auto& value) {
      if (!value.empty()) json.set(name, value);
    };
    add("messages", evidence->messages);
    add("issue", evidence->known_issue);
    add("link", evidence->link);
    add("blame", evidence->blame);
    add("measurements", evidence->measurements);
    if (evidence->repeats > 1) json.set("repeats", evidence->repeats);
    return known->second = share(json);
  }

  std::uint32_t share(const JsonValue& value) { return shared_.add(value.text()); }

  const Matrix& matrix_;
  Overview overview_;
  TextTable shared_;
  std::unordered_map<const CellEvidence*, std::uint32_t> evidence_numbers_;
};

class HtmlWriter : public ReportWriter {
 public:
  std::string add(const Results& run) override {
    matrix_.add(run);
    return "";
  }

  std::string finish() override {
    constexpr std::string_view slot = "/*DATA*/";
    std::string page = read_file(libexec("report.html"));
    return page.replace(page.find(slot), slot.size(), PageData(matrix_).text());
  }

 private:
  Matrix matrix_;
};

}  // namespace

std::unique_ptr<ReportWriter> html_writer(const ReportOptions& /*options*/) {
  return std::make_unique<HtmlWriter>();
}

}  // namespace vpmu
