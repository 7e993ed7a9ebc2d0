// SPDX-License-Identifier: GPL-2.0-or-later
// These writers show what works on each CPU model, as text for a terminal and as JSON.
#pragma once

#include "reports/formats/writer.hpp"

namespace vpmu {

inline constexpr int features_format = 1;

// Given the name of a feature, a writer shows that one alone, and the text then lists its tests.
// No line of the text starts as a verdict of `run` does.
std::unique_ptr<ReportWriter> feature_text_writer(const std::optional<std::string>& only = {});
std::unique_ptr<ReportWriter> feature_json_writer(const std::optional<std::string>& only = {});

}  // namespace vpmu
