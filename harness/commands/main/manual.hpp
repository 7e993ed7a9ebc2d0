// SPDX-License-Identifier: GPL-2.0-or-later
// The manual page is made from the verbs' own help, so that it is never out of date.
#pragma once

#include <span>

#include "harness/commands/main/verb.hpp"

namespace vpmu::cli {

std::string manual_page(std::span<const VerbDefinition> verbs);

}  // namespace vpmu::cli
