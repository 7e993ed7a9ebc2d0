// SPDX-License-Identifier: GPL-2.0-or-later
// The reports that each run leaves in its folder. See foreign_files.hpp for marks.
#pragma once

#include <string_view>

namespace vpmu {

struct RunReport {
  const char* file_name;
  const char* format;
  std::string_view mark;
};
inline constexpr RunReport html_report{"report.html", "html",
                                       "<title>Conformance of KVM's guest PMU</title>"};
inline constexpr RunReport junit_report{"junit.xml", "junit", R"(<testsuites name="vpmucheck")"};

}  // namespace vpmu
