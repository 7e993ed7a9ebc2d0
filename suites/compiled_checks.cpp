// SPDX-License-Identifier: GPL-2.0-or-later
#include "suites/compiled_checks.hpp"

VPMU_COMPILED_CHECKS(template)
