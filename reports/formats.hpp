// SPDX-License-Identifier: GPL-2.0-or-later
// The report formats, by the names that `report --format` takes.
#pragma once

#include "reports/writer.hpp"

namespace vpmu {

std::vector<std::string> report_formats();
// A text near the start of every report in this format; see foreign_files.hpp.
std::string_view mark_of_report(std::string_view format);
std::unique_ptr<ReportWriter> open_report_writer(std::string_view format,
                                                 const ReportOptions& options);

}  // namespace vpmu
