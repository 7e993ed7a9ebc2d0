// SPDX-License-Identifier: GPL-2.0-or-later
// These functions merge many runs into one report.
#pragma once

#include "reports/analysis/result_files.hpp"
#include "reports/formats/formats.hpp"

namespace vpmu {

// Gives `take` each run in turn. It says on stderr what is left out. Throws a SetupError
// that names the first file that cannot be read.
void read_runs(const ResultFiles& found, const ReportOptions& options,
               const std::function<void(const Results&)>& take);

// Gives `write` the report piece by piece. A file that cannot be read may end it half-way.
void stream_report(const ResultFiles& found, ReportWriter& writer, const ReportOptions& options,
                   const std::function<void(std::string_view)>& write);

// These two functions return the whole report at once.
std::string report_on(const std::vector<fs::path>& sources, ReportWriter& writer,
                      const ReportOptions& options = {});
std::string report_on(const std::vector<fs::path>& sources, std::string_view format,
                      const ReportOptions& options = {});

// These two functions take runs that are already loaded. Unlike report_on(), they work after
// Ctrl-C.
std::string report_of(const std::vector<Results>& runs, ReportWriter& writer);
std::string report_of(const std::vector<Results>& runs, std::string_view format);

}  // namespace vpmu
