// SPDX-License-Identifier: GPL-2.0-or-later
// A backend is a way to start guests.
#pragma once

#include "harness/base/version.hpp"
#include "harness/guest/vm/vm.hpp"

namespace vpmu {

// VmmInfo names the programs between the harness and KVM. A backend leaves out any that it does not
// use.
struct VmmInfo {
  std::optional<fs::path> qemu_binary{};
  Version qemu{};
  Version libvirt{};
};

class VmBackend {
 public:
  VmBackend() = default;
  VmBackend(const VmBackend&) = delete;
  VmBackend& operator=(const VmBackend&) = delete;
  virtual ~VmBackend() = default;

  [[nodiscard]] virtual VmmInfo info() const = 0;

  // Throws VmmError or Unsupported if the backend cannot start this VM.
  virtual std::unique_ptr<Vm> start(const VmSpec& spec) = 0;
};

inline constexpr const char* direct_vmm = "direct";

struct VmmOptions {
  std::string backend = "libvirt";
  std::optional<fs::path> qemu{};        // This binary replaces the system's QEMU.
  std::optional<std::string> connect{};  // This libvirt URI replaces the embedded driver.

  [[nodiscard]] bool is_direct() const { return backend == direct_vmm; }
};

std::vector<std::string> backend_names();

// Opens a backend for guests on this machine's KVM. Throws SetupError if something is missing.
std::unique_ptr<VmBackend> open_backend(const VmmOptions& options);

}  // namespace vpmu
