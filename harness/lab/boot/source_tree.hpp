// SPDX-License-Identifier: GPL-2.0-or-later
// Tells one state of a user's source tree from another.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::lab {

// A key for the names, contents and links of the tree's files, and for which of them can be run.
// It leaves out git's records, and the results of runs that were started in the tree. The files are
// read only if one of them has been written since the last call.
std::string key_of_source_tree(const fs::path& tree);

}  // namespace vpmu::lab
