// SPDX-License-Identifier: GPL-2.0-or-later
// This file computes a cache key for a user's source tree.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::lab {

// The key covers the names, contents, links and execute permissions of the tree's files. It leaves
// out .git, and the results of runs that were started in the tree. The files are read only if one
// of them has been written since the last call.
std::string key_of_source_tree(const fs::path& tree);

}  // namespace vpmu::lab
