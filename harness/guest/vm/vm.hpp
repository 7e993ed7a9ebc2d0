// SPDX-License-Identifier: GPL-2.0-or-later
// A running guest as the suites see it, whatever started it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "harness/arch/x86/pmu/shape.hpp"
#include "harness/base/process.hpp"
#include "harness/guest/vm/vm_died.hpp"

namespace vpmu {

inline constexpr const char* host_passthrough = "host-passthrough";
inline constexpr const char* host_model = "host-model";

// What to boot, and on what virtual hardware.
struct VmSpec {
  fs::path kernel{};
  std::optional<fs::path> initrd{};
  std::string kernel_arguments{};
  unsigned memory_mib = 32;
  unsigned vcpus = 1;
  std::string cpu_model = host_passthrough;
  bool pmu = true;
  PmuShape shape{};  // only the direct VMM can give one
  bool migratable = false;
};

// The VMM refused a request, and the guest is not to blame.
class VmmError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The backend cannot do this on this host. The test is skipped, so the message names the remedy.
class Unsupported : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The VM ends with this object. Any member may throw VmDied.
class Vm {
 public:
  Vm() = default;
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;
  virtual ~Vm() = default;

  // The byte stream to the guest's agent. Silence for `timeout` is a death.
  virtual void send(std::string_view bytes) = 0;
  virtual std::string receive(std::size_t size, Seconds timeout) = 0;

  virtual void pause() = 0;
  virtual void resume() = 0;
  virtual void reset() = 0;
  virtual void pin(unsigned vcpu, unsigned host_cpu) = 0;
  virtual void unpin_all() = 0;
  // If the VMM or KVM refuses the guest's state, this and migrate() throw VmDied.
  virtual void save_and_restore() = 0;
  // Migrates it live, on this host. It must have been started as migratable.
  virtual void migrate() = 0;
  // Returns once KVM has torn it down. Nothing else may be called afterwards.
  virtual void kill();

  // Whether it carries out the steps that call the VMM.
  [[nodiscard]] virtual bool takes_calls() const { return false; }
  // False once a test has changed it in a way that the next one would not expect.
  [[nodiscard]] virtual bool is_reusable() const { return true; }

  // The VMM's process, and its thread for a vCPU. Restoring and migrating change both.
  [[nodiscard]] virtual const ProcessHandle& process() const = 0;
  [[nodiscard]] virtual pid_t vcpu_thread(unsigned vcpu) const = 0;
  [[nodiscard]] virtual std::string console() const = 0;

  // Gathers the evidence for a death that the caller has recognized.
  [[nodiscard]] virtual VmDied died(CauseOfDeath cause, const std::string& verdict) const = 0;

  [[deprecated("use process()")]] [[nodiscard]] const ProcessHandle& qemu() const {
    return process();
  }
};

}  // namespace vpmu
