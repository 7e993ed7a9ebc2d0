// SPDX-License-Identifier: GPL-2.0-or-later
// The manual page, made from the verbs' own help so that it is never out of date.
#pragma once

#include <CLI/CLI.hpp>

namespace vpmu::cli {

std::string manual_page(const CLI::App& app);

}  // namespace vpmu::cli
