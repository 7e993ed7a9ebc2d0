// SPDX-License-Identifier: GPL-2.0-or-later
// These helpers change a few bytes in a module of Debian's kernel. The result stands in for a
// kernel that was built from a series, which would take minutes.
#pragma once

#include "ci/selftest/system/driver.hpp"
#include "harness/lab/image/host_spec.hpp"

namespace vpmu {

inline lab::Kernel stock_amd_kernel() {
  return lab::Kernel::find(lab::kernel_of_stack("debian13-or-newer"), {}, {"kvm_amd"});
}

// The text and its replacement must have the same length. The module's signature and type
// information would no longer match it, so objcopy removes both.
inline std::string module_with(std::string content, std::string_view text,
                               std::string_view replacement) {
  content.replace(content.find(text), text.size(), replacement);
  const fs::path file = file_holding(content);
  output_of({{"objcopy", "--remove-section=.BTF", file}});
  return read_file(file);
}

// The digit at the start of each text is the message's log level.
inline std::string kvm_amd_that_warns() {
  return module_with(stock_amd_kernel().modules.back().content,
                     "6kvm_amd: Nested Virtualization enabled",
                     "4WARNING: CPU: 0 PID: 1 at svm/svm.c:99");
}

}  // namespace vpmu
