// SPDX-License-Identifier: GPL-2.0-or-later
// These functions find a report format by the name that `report --format` takes.
#pragma once

#include "reports/formats/writer.hpp"

namespace vpmu {

std::vector<std::string> report_formats();
// Keeps `file` as a backup, unless it is one of our reports in this format.
void spare_unless_a_report(const fs::path& file, std::string_view format);
std::unique_ptr<ReportWriter> open_report_writer(std::string_view format,
                                                 const ReportOptions& options);

}  // namespace vpmu
