// SPDX-License-Identifier: GPL-2.0-or-later
// This file has the table of report formats. A row's name becomes a choice of `report --format`.
#include "reports/formats/formats.hpp"

#include <array>

#include "harness/base/foreign_files.hpp"
#include "harness/base/tables.hpp"
#include "harness/results/run_reports.hpp"

namespace vpmu {

using OpenWriter = std::unique_ptr<ReportWriter>(const ReportOptions& options);

// Each of these functions is defined in the file of its format's name.
OpenWriter html_writer, markdown_writer, junit_writer, ktap_writer, kcidb_writer;

namespace {

struct FormatRow {
  std::string_view name;
  OpenWriter* open;
  std::string_view mark;
  // A user may paste a report of plain text into a file of their own, below their own words.
  std::size_t max_offset_of_mark = near_the_start;
};

constexpr std::array formats{
    FormatRow{"html", html_writer, html_report.mark},
    FormatRow{"markdown", markdown_writer, "# Conformance of KVM's guest PMU\n", 0},
    FormatRow{"junit", junit_writer, junit_report.mark},
    FormatRow{"ktap", ktap_writer, "\n# A report of vpmucheck\n",
              sizeof("KTAP version 1\n1..1000")},
    FormatRow{"kcidb", kcidb_writer, R"("path":"vpmucheck)"},
};

}  // namespace

std::vector<std::string> report_formats() { return names_in(formats); }

void spare_unless_a_report(const fs::path& file, std::string_view format) {
  const FormatRow& row = row_named(formats, format);
  spare_unless_marked(file, row.mark, row.max_offset_of_mark);
}

std::unique_ptr<ReportWriter> open_report_writer(std::string_view format,
                                                 const ReportOptions& options) {
  return row_named(formats, format).open(options);
}

}  // namespace vpmu
