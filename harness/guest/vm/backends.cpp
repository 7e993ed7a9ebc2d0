// SPDX-License-Identifier: GPL-2.0-or-later
// This file has the table of backends. Each row's name becomes a choice of `--vmm`.
#include "harness/guest/vm/backends.hpp"

#include <array>

#include "harness/base/tables.hpp"
#include "harness/guest/vm/direct/backend.hpp"
#include "harness/guest/vm/libvirt/backend.hpp"

namespace vpmu {
namespace {

struct BackendRow {
  std::string_view name;
  std::unique_ptr<VmBackend> (*open)(const VmmOptions& options);
};

constexpr std::array backends{
    BackendRow{"libvirt", libvirt::open_backend},
    BackendRow{direct_vmm, direct::open_backend},
};

}  // namespace

std::vector<std::string> backend_names() { return names_in(backends); }

std::unique_ptr<VmBackend> open_backend(const VmmOptions& options) {
  return row_named(backends, options.backend).open(options);
}

}  // namespace vpmu
