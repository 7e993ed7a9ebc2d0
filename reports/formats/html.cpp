// SPDX-License-Identifier: GPL-2.0-or-later
// One self-contained page: the files of reports/page, with the matrix in it as JSON for its script.
#include <fmt/format.h>

#include "harness/base/json.hpp"
#include "reports/analysis/overview.hpp"
#include "reports/formats/writer.hpp"

namespace vpmu {
namespace {

// What many cells have in common stands once in the page, and they give its number.
class PageData {
  using Json = nlohmann::json;

 public:
  explicit PageData(const Matrix& matrix) : matrix_(matrix), overview_(matrix) {}

  std::string text() && {
    Json data{{"marks", legend_of(marks)}, {"verdicts", legend_of(support_words)}};
    for (std::size_t mark = 0; mark < marks.size(); ++mark)
      data["marks"][mark]["sign"] = marks.at(mark).sign;
    data["rows"] = data["columns"] = data["features"] = Json::array();
    for (const FeatureInfo& feature : features()) {
      data["features"].push_back(
          {{"name", feature.name}, {"title", feature.title}, {"meaning", feature.meaning}});
    }
    for (const Row& row : overview_.rows()) data["rows"].push_back(json_of(row));
    for (const Summary& summary : overview_.summaries())
      data["columns"].push_back(json_of(summary));
    data["pieces"] = matrix_.store().pieces();

    // The shared values are JSON already. The first is null.
    return inside_a_script(fmt::format(R"({{"shared":[null{}],{})", fmt::join(shared_.texts(), ","),
                                       dumped(data).substr(1)));
  }

 private:
  static std::string dumped(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  // Only "<" can end a script element, or open a comment in it.
  static std::string inside_a_script(std::string_view json) {
    std::string text;
    for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos;) {
      text.append(json.substr(0, at)).append("\\u003c");
      json.remove_prefix(at + 1);
    }
    return text.append(json);
  }

  static Json legend_of(const auto& table) {
    Json legend = Json::array();
    for (const auto& row : table) legend.push_back({{"name", row.name}, {"meaning", row.meaning}});
    return legend;
  }

  static Json json_of(const Row& row) {
    return {{"id", row.id},
            {"word", shell_word(row.id)},
            {"feature", row.membership.feature - features().data()},
            {"basic", row.membership.weight == Weight::basic},
            {"area", name_of(row.area)},
            {"summary", row.summary},
            {"authority", row.authority}};
  }

  Json json_of(const Summary& summary) {
    const Column& column = *summary.column;
    const Configuration& of = column.configuration;
    Json json{{"ids", column.ids},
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
              {"score", column.score()}};
    for (const Conformance& one : summary.features) json["features"].push_back(share(json_of(one)));
    for (const Witness& witness : column.witnesses) {
      const Rerun& rerun = witness.rerun;
      json["witnesses"].push_back(
          {{"started", witness.started},
           {"hostname", witness.hostname},
           {"revision", witness.revision},
           {"differences", witness.differences},
           {"rerun",
            share({{"run", rerun.run}, {"replay", rerun.replay}, {"needs", rerun.needs}})}});
    }
    add_cells(column, json);
    return json;
  }

  // Each list has an entry for each row.
  void add_cells(const Column& column, Json& json) {
    std::string signs;
    std::vector<std::uint32_t> witnesses;
    std::vector<std::uint32_t> evidence;
    Json& listings = json["listings"] = Json::object();
    Json& rates = json["rates"] = Json::object();
    Json& commands = json["commands"] = Json::object();
    for (const Row& row : overview_.rows()) {
      const Cell& cell = column.cell(row);
      if (cell.listing != nullptr) {
        listings[std::to_string(signs.size())] = {cell.listing->is_reproducer,
                                                  cell.listing->pieces};
      }
      if (cell.runs > 1 && cell.failures > 0)
        rates[std::to_string(signs.size())] = {cell.failures, cell.runs};
      if (cell.command != 0) commands[std::to_string(signs.size())] = cell.command;
      signs += static_cast<char>('0' + mark_of(cell));
      witnesses.push_back(cell.witness);
      evidence.push_back(number_of(column.evidence(row)));
    }
    json["marks"] = share(signs);
    json["witness"] = shared_.add(fmt::format("[{}]", fmt::join(witnesses, ",")));
    json["evidence"] = shared_.add(fmt::format("[{}]", fmt::join(evidence, ",")));
  }

  [[nodiscard]] Json json_of(const Conformance& one) const {
    Json shortfalls = Json::array();
    for (const Shortfall& shortfall : one.shortfalls) {
      Json rows = Json::array();
      for (const Row* row : shortfall.tests) rows.push_back(row - overview_.rows().data());
      shortfalls.push_back({{"status", name_of(shortfall.status)},
                            {"sentence", shortfall.sentence},
                            {"link", shortfall.link},
                            {"rows", std::move(rows)}});
    }
    return {{"verdict", static_cast<int>(one.support)},
            {"reason", one.reason},
            {"passed", one.passed},
            {"shortfalls", std::move(shortfalls)}};
  }

  std::uint32_t number_of(const Evidence* evidence) {
    if (evidence == nullptr) return 0;
    const auto [known, is_new] = evidence_numbers_.try_emplace(evidence);
    if (!is_new) return known->second;
    Json json = Json::object();
    for (const CheckResult& one : evidence->findings) {
      json["findings"].push_back({one.right, one.step, one.observed, one.expected, one.allowed});
    }
    const auto add = [&json](const char* name, const auto& value) {
      if (!value.empty()) json[name] = value;
    };
    add("messages", evidence->messages);
    add("issue", evidence->known_issue);
    add("link", evidence->link);
    add("blame", evidence->blame);
    add("measurements", evidence->measurements);
    if (evidence->repeats > 1) json["repeats"] = evidence->repeats;
    return known->second = share(json);
  }

  std::uint32_t share(const Json& value) { return shared_.add(dumped(value)); }

  const Matrix& matrix_;
  Overview overview_;
  TextTable shared_;
  std::unordered_map<const Evidence*, std::uint32_t> evidence_numbers_;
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
