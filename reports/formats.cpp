// SPDX-License-Identifier: GPL-2.0-or-later
// The table of report formats. A row's name becomes a choice of `report --format`.
#include "reports/formats.hpp"

#include <array>

#include "harness/base/tables.hpp"

namespace vpmu {

using OpenWriter = std::unique_ptr<ReportWriter>(const ReportOptions& options);

// Each is defined in the file of its format's name.
OpenWriter html_writer, markdown_writer, junit_writer, ktap_writer, kcidb_writer;

namespace {

struct FormatRow {
  std::string_view name;
  OpenWriter* open;
};

constexpr std::array formats{
    FormatRow{"html", html_writer},   FormatRow{"markdown", markdown_writer},
    FormatRow{"junit", junit_writer}, FormatRow{"ktap", ktap_writer},
    FormatRow{"kcidb", kcidb_writer},
};

}  // namespace

std::vector<std::string> report_formats() { return names_in(formats); }

std::unique_ptr<ReportWriter> open_report_writer(std::string_view format,
                                                 const ReportOptions& options) {
  return row_named(formats, format).open(options);
}

}  // namespace vpmu
