// SPDX-License-Identifier: GPL-2.0-or-later
// These fake guests answer only the questions of discovery, and take their CPUID from a table.
#pragma once

#include "harness/arch/x86/vmm/discovery.hpp"
#include "harness/base/bytes.hpp"
#include "harness/guest/agent/guest.hpp"

namespace vpmu {

// A fake guest throws this if it is given anything else to do.
struct GuestWasUsed {};

class CpuidVm : public Vm {
 public:
  explicit CpuidVm(const Cpuid& cpuid) {
    reply(protocol::Kind::ready, "");
    std::string answers;
    for (const CpuidQuery& query : discovery_queries()) {
      const CpuidResult words = cpuid(query.leaf, query.subleaf);
      answers += bytes_of(protocol::Observation{words.eax, words.ebx, words.ecx, words.edx, 0});
    }
    report(answers);
    if (enumerate_pmu(cpuid).has_perf_capabilities) report(bytes_of(protocol::Observation{}));
  }

  void send(std::string_view /*bytes*/) override {
    if (replies_.empty()) throw GuestWasUsed{};
  }
  std::string receive(std::size_t size, Seconds /*timeout*/) override {
    std::string bytes = replies_.substr(0, size);
    replies_.erase(0, size);
    return bytes;
  }

  void pause() override { throw GuestWasUsed{}; }
  void resume() override { throw GuestWasUsed{}; }
  void reset() override { throw GuestWasUsed{}; }
  void pin(unsigned /*vcpu*/, unsigned /*host_cpu*/) override { throw GuestWasUsed{}; }
  void unpin_all() override { throw GuestWasUsed{}; }
  void save_and_restore() override { throw GuestWasUsed{}; }
  void migrate() override { throw GuestWasUsed{}; }
  [[nodiscard]] const ProcessHandle& process() const override { throw GuestWasUsed{}; }
  [[nodiscard]] pid_t vcpu_thread(unsigned /*vcpu*/) const override { throw GuestWasUsed{}; }
  [[nodiscard]] std::string console() const override { throw GuestWasUsed{}; }
  [[nodiscard]] VmDied died(CauseOfDeath cause, const std::string& verdict) const override {
    return {cause, verdict, {}};
  }

 private:
  void reply(protocol::Kind kind, const std::string& body) {
    const auto size = static_cast<std::uint32_t>(body.size());
    replies_ += bytes_of(protocol::Header{protocol::magic, kind, 0, size}) + body;
  }
  void report(const std::string& observations) {
    reply(protocol::Kind::report, bytes_of(protocol::Report{}) + observations);
  }

  std::string replies_;
};

class CpuidBackend : public VmBackend {
 public:
  explicit CpuidBackend(Cpuid cpuid) : cpuid_(std::move(cpuid)) {}

  [[nodiscard]] VmmInfo info() const override { return {}; }
  std::unique_ptr<Vm> start(const VmSpec& /*spec*/) override {
    return std::make_unique<CpuidVm>(cpuid_);
  }

 private:
  Cpuid cpuid_;
};

}  // namespace vpmu
