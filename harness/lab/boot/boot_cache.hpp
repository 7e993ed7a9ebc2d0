// SPDX-License-Identifier: GPL-2.0-or-later
// What one boot of a lab host leaves for later ones. It only saves time, so nothing here fails: a
// file that cannot be written is not kept, and one that was changed since is not found. A name must
// stand for all that went into the file.
#pragma once

#include <functional>

#include "harness/base/files.hpp"

namespace vpmu::lab {

struct KeptFile {
  std::string text;
  UniqueFd rest;  // at the place where `write_rest` began
};

std::optional<KeptFile> find_in_boot_cache(const std::string& name);

// `write_rest` returns whether it succeeded.
void keep_in_boot_cache(const std::string& name, const std::string& text,
                        const std::function<bool(int fd)>& write_rest = {});

}  // namespace vpmu::lab
