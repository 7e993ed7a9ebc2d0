// A verdict for each configuration, and what did not pass there.
#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "reports/matrix.hpp"
#include "reports/writer.hpp"

namespace vpmu {
namespace {

std::string markdown_text(const std::string& raw) {
  std::string text;
  for (const char byte : without_controls(raw)) {
    if (std::string_view("\\`*_[]<>|&~").find(byte) != std::string_view::npos) text += '\\';
    text += byte == '\n' ? ' ' : byte;
  }
  return text;
}

std::string table_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += ' ' + markdown_text(cell) + " |";
  return row + '\n';
}

class MarkdownWriter : public ReportWriter {
 public:
  void add(const Results& run) override { matrix_.add(run); }

  std::string finish() override {
    return "# Conformance of KVM's guest PMU\n" + section(false, "Hardware", "") +
           section(true, "Emulated",
                   "These ran on an emulated PMU, and say nothing of any CPU model.\n\n");
  }

 private:
  [[nodiscard]] std::string section(bool emulated, const char* title, const char* note) const {
    std::string summary;
    std::string details;
    for (const auto& [key, column] : matrix_.columns()) {
      if (key.emulated != emulated) continue;
      const std::string hosts = fmt::format("{}", fmt::join(column.hosts, ", "));
      summary += table_row({hosts.empty() ? key.cpu : fmt::format("{}: {}", key.cpu, hosts),
                            key.kernel, key.qemu, key.guest_model, column.verdict(), column.score(),
                            std::to_string(column.count(Status::skip))});
      details += exceptions_in(key, column);
    }
    if (summary.empty()) return emulated ? "" : "\nThere are no results from hardware.\n";
    return fmt::format(
        "\n## {}\n\n{}| CPU | Kernel | QEMU | Guest CPU | Verdict | Passed | Skipped |\n"
        "|---|---|---|---|---|---|---|\n{}{}",
        title, note, summary, details);
  }

  [[nodiscard]] std::string exceptions_in(const Configuration& key, const Column& column) const {
    std::string rows;
    for (const auto& [id, row] : matrix_.rows()) {
      const Cell& cell = column.cell(row.index);
      if (!cell.status || cell.status == Status::pass || cell.status == Status::skip) continue;
      const TestResult& test = *cell.example;
      rows += table_row({id, marks.at(mark_of(cell)).meaning,
                         test.known_issue.empty() ? explanation_of(test)
                                                  : test.known_issue + ' ' + test.blame()});
    }
    std::string text;
    for (const std::string& warning : column.warnings)
      text += fmt::format("\n**Warning:** {}\n", markdown_text(warning));
    if (!rows.empty()) text += "\n| Test | Result | Why |\n|---|---|---|\n" + rows;
    if (text.empty()) return "";
    const std::string title =
        fmt::format("{}, Linux {}, QEMU {}, {}", key.cpu, key.kernel, key.qemu, key.guest_model);
    return fmt::format("\n### {}\n{}", markdown_text(title), text);
  }

  Matrix matrix_;
};

}  // namespace

std::unique_ptr<ReportWriter> markdown_writer(const ReportOptions& /*options*/) {
  return std::make_unique<MarkdownWriter>();
}

}  // namespace vpmu
