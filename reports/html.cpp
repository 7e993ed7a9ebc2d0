// One self-contained page: report.html, with the matrix in it as JSON for its script to show.
#include <nlohmann/json.hpp>

#include "reports/matrix.hpp"
#include "reports/writer.hpp"

namespace vpmu {
namespace {

class HtmlWriter : public ReportWriter {
  using Json = nlohmann::json;

 public:
  void add(const Results& run) override { matrix_.add(run); }

  std::string finish() override {
    const auto rows = matrix_.rows();
    Json data{{"marks", Json::array()}, {"rows", Json::array()}, {"columns", Json::array()}};
    for (const Mark& mark : marks)
      data["marks"].push_back({{"sign", mark.sign}, {"meaning", mark.meaning}});
    for (const auto& [id, row] : rows) {
      data["rows"].push_back({{"id", id},
                              {"area", name_of(row.area)},
                              {"summary", row.summary},
                              {"authority", row.authority}});
    }
    for (const auto& [key, column] : matrix_.columns())
      data["columns"].push_back(json_of(key, column, rows));
    data["details"] = std::move(details_);

    std::string page = read_file(libexec("report.html"));
    const auto fill = [&page](std::string_view slot, const std::string& text) {
      page.replace(page.find(slot), slot.size(), text);
    };
    fill("/*SCRIPT*/", read_file(libexec("report.js")));
    fill("/*DATA*/", inside_a_script(data));
    return page;
  }

 private:
  // Only "<" can end a script element, or open a comment in it.
  static std::string inside_a_script(const Json& data) {
    std::string text;
    for (const char byte : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
      byte == '<' ? text.append("\\u003c") : text.append(1, byte);
    }
    return text;
  }

  Json json_of(const Configuration& key, const Column& column,
               const std::vector<std::pair<std::string, Row>>& rows) {
    std::string cell_marks;
    Json details = Json::array();
    Json rates = Json::object();
    for (const auto& [id, row] : rows) {
      const Cell& cell = column.cell(row.index);
      cell_marks += static_cast<char>('0' + mark_of(cell));
      details.push_back(cell.example ? detail_of(*cell.example) : 0);
      if (cell.runs > 1 && cell.failures > 0) rates[id] = {cell.failures, cell.runs};
    }
    return {{"emulated", key.emulated},
            {"cpu", key.cpu},
            {"kernel", key.kernel},
            {"qemu", key.qemu},
            {"guest", key.guest_model},
            {"started", column.started},
            {"facts", column.facts},
            {"hosts", column.hosts},
            {"warnings", column.warnings},
            {"runs", column.runs},
            {"incomplete", column.incomplete_runs},
            {"verdict", column.verdict()},
            {"score", column.score()},
            {"marks", cell_marks},
            {"details", details},
            {"rates", rates}};
  }

  // The place of its details in the page's list of them.
  std::size_t detail_of(const TestResult& test) {
    const auto [known, is_new] = places_.try_emplace(&test, details_.size());
    if (!is_new) return known->second;
    Json findings = Json::array();
    for (const Finding& one : test.findings) {
      findings.push_back({one.right, one.step, one.observed, one.expected, one.allowed});
    }
    auto programs = test.evidence.find("reproducer.txt");
    if (programs == test.evidence.end()) programs = test.evidence.find("programs.txt");
    details_.push_back({{"messages", test.messages},
                        {"issue", test.known_issue},
                        {"link", test.known_issue_link},
                        {"blame", test.blame()},
                        {"findings", findings},
                        {"measurements", test.measurements},
                        {"programs", programs == test.evidence.end() ? "" : programs->second}});
    return known->second;
  }

  Matrix matrix_;
  Json details_ = Json::array({nullptr});
  std::map<const TestResult*, std::size_t> places_;
};

}  // namespace

std::unique_ptr<ReportWriter> html_writer(const ReportOptions& /*options*/) {
  return std::make_unique<HtmlWriter>();
}

}  // namespace vpmu
