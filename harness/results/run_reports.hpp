// SPDX-License-Identifier: GPL-2.0-or-later
// Each run leaves these two reports in its folder. foreign_files.hpp explains their marks.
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
