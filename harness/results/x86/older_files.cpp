// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/older_files.hpp"

namespace vpmu {

const char* architecture_of_older_files() { return "x86_64"; }

}  // namespace vpmu
