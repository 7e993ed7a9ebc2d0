// SPDX-License-Identifier: GPL-2.0-or-later
// This file unpacks kernels that come as packages: a .deb, an RPM, or a tar archive from `make
// tar-pkg`.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::lab {

// Most distributions split a kernel into several packages. This function finds the others by their
// names, in the folder that holds `package`. `package` itself comes last in the result.
std::vector<fs::path> packages_of_same_kernel(const fs::path& package);

// Returns the folder in the cache that holds the files of all of that kernel's packages.
fs::path unpack_kernel_packages(const fs::path& package);

}  // namespace vpmu::lab
