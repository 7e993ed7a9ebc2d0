// SPDX-License-Identifier: GPL-2.0-or-later
// The exporter refuses steps that have a statement in C, but would not mean the same in the
// exported test.
#pragma once

#include "harness/arch/x86/export/dialect.hpp"

namespace vpmu::exporting {

// Throws SetupError, which names the line and the cause.
void require_same_meaning(const Reproducer& reproducer, const Dialect& dialect);

}  // namespace vpmu::exporting
