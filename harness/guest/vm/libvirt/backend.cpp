// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/vm/libvirt/backend.hpp"

#include <array>

#include "harness/base/errors.hpp"
#include "harness/guest/vm/libvirt/domain.hpp"

namespace vpmu::libvirt {
namespace {

class LibvirtBackend : public VmBackend {
 public:
  LibvirtBackend(DomainSpec base, const VmmOptions& options)
      : qemu_(host::Qemu::inspect(options.qemu)),
        connection_(Connection::open(options.connect)),
        base_(std::move(base)) {
    base_.qemu = qemu_.binary;
    base_.firmware =
        host::find_firmware(qemu_.firmware_folders(), base_.architecture->qemu().fast_firmware);
  }

  [[nodiscard]] VmmInfo info() const override {
    return {qemu_.binary, qemu_.version, connection_->libvirt_version()};
  }

  std::unique_ptr<Vm> start(const VmSpec& spec) override {
    DomainSpec domain = base_;
    domain.vm = spec;
    if (!spec.migratable) return std::make_unique<Domain>(connection_, domain);
    start_daemons();
    return std::make_unique<Domain>(daemons_[0], domain, daemons_[1]);
  }

 private:
  void start_daemons() {
    try {
      for (auto& daemon : daemons_) {
        if (!daemon) daemon = Connection::private_daemon();
      }
    } catch (const SetupError& error) {
      throw Unsupported(error.what());
    }
  }

  host::Qemu qemu_;
  std::shared_ptr<Connection> connection_;
  DomainSpec base_;
  // A migratable guest moves between these two daemons.
  std::array<std::shared_ptr<Connection>, 2> daemons_;
};

}  // namespace

void warm_up() {
  const host::Qemu qemu = host::Qemu::inspect(std::nullopt);
  std::ignore = qemu.firmware_folders();
  load_cpu_map();
  if (fs::exists("/dev/kvm")) Connection::embedded()->query_capabilities(qemu.binary);
}

std::unique_ptr<VmBackend> open_backend(const VmmOptions& options) {
  return open_backend_like({}, options);
}

std::unique_ptr<VmBackend> open_backend_like(DomainSpec base, const VmmOptions& options) {
  return std::make_unique<LibvirtBackend>(std::move(base), options);
}

}  // namespace vpmu::libvirt
