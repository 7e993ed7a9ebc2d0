// SPDX-License-Identifier: GPL-2.0-or-later
// This header loads a kernel module in the lab host.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"

namespace vpmu::lab {

// The module also gets its parameters from the kernel's command line, as it would if it were built
// in.
inline void load_module(const fs::path& file, std::string parameters = "") {
  const std::string prefix = file.stem().string() + '.';
  for (const std::string& word : split(read_setting("/proc/cmdline").value_or(""), ' ')) {
    if (word.starts_with(prefix)) parameters += ' ' + word.substr(prefix.size());
  }
  const UniqueFd module(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  checked(syscall(SYS_finit_module, module.get(), parameters.c_str(), 0),
          "the lab host's kernel refused the module " + file.stem().string());
}

}  // namespace vpmu::lab
