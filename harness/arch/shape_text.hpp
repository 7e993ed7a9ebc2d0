// SPDX-License-Identifier: GPL-2.0-or-later
// This header checks the text of a PMU's shape, without the types of any architecture.
#pragma once

#include <optional>
#include <string>

namespace vpmu {

// Returns the canonical spelling of a shape such as "counters=2", or nothing if `cpu_model` is the
// name of a CPU model. Throws std::invalid_argument for a shape that is wrong.
std::optional<std::string> canonical_shape(const std::string& cpu_model);

}  // namespace vpmu
