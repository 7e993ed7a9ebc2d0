// SPDX-License-Identifier: GPL-2.0-or-later
// A VM that runs the freestanding agent.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "harness/arch/x86/program/count_predictor.hpp"
#include "harness/guest/vm/backends.hpp"

namespace vpmu {

// A VM that boots the agent, on the host's CPU.
VmSpec agent_vm();

// Every member that waits for the guest throws VmDied if it does not answer.
class Guest {
 public:
  // By the first program of each guest.
  static constexpr std::array leaves_asked{leaf::vendor,
                                           leaf::features,
                                           leaf::more_features,
                                           leaf::intel_pmu,
                                           leaf::intel_pmu_extension,
                                           leaf::hypervisor,
                                           leaf::extended_limit,
                                           leaf::extended_features,
                                           leaf::brand,
                                           leaf::brand + 1,
                                           leaf::brand + 2,
                                           leaf::amd_pmu};

  // Boots all vCPUs and reads CPUID. It writes no PMU register.
  Guest(VmBackend& backend, const VmSpec& spec, const Tolerances& tolerances = {});

  [[nodiscard]] const Capabilities& pmu() const { return pmu_; }
  [[nodiscard]] const CpuIdentity& cpu() const { return cpu_; }
  [[nodiscard]] Program program() const { return Program(pmu_); }
  [[nodiscard]] unsigned vcpus() const { return vcpus_; }
  // Whether no program has written a register.
  [[nodiscard]] bool is_untouched() const { return untouched_; }
  Vm& vm() { return *vm_; }

  Observations run(const Program& program, unsigned vcpu = 0);

  // For doing something while a program runs. vCPU 0 relays for the others, so start it last.
  void start(const Program& program, unsigned vcpu = 0);
  Observations finish(unsigned vcpu = 0);

  // A machine reset, after which the PMU should be as new.
  void reset();

  // INIT and SIPI, for any vCPU but the first.
  void restart_vcpu(unsigned vcpu);

  // How long the guest may take over a program, beyond what the program's length explains.
  void set_timeout(Seconds timeout) { timeout_ = timeout; }

  // Also resets the predicted counts, so call it only on a new PMU, or before Program::clear_pmu().
  void use_tolerances(const Tolerances& tolerances);

  // Told how many general counters a program ran at once, before anything can judge what it saw.
  std::function<void(unsigned)> on_counters_used = [](unsigned) {};

  // Told of each program just before it is sent.
  std::function<void(const Program&, const MachineCode&)> on_start{};

  // What has run since the last call.
  struct History {
    std::string listings{};
    unsigned peak_counters = 0;
    std::vector<Observations> finished{};  // this and the next are of vCPU 0
    std::optional<Program> unfinished{};

    void append(const History& later);
  };
  History take_history();

  [[deprecated("use vm()")]] Vm& domain() { return vm(); }
  [[deprecated("use set_timeout()")]] void set_patience(Seconds timeout) { set_timeout(timeout); }

 private:
  struct Running {
    Program program;
    MachineCode code;
    Clock::time_point started;
  };

  void boot();
  void discover();
  std::string await(protocol::Kind kind, unsigned vcpu, Seconds timeout);
  Observations decode(Running running, const std::string& reply);
  void note(const std::string& text);

  std::unique_ptr<Vm> vm_;
  unsigned vcpus_;
  Tolerances tolerances_;
  Seconds timeout_ = 30s;
  bool untouched_ = true;
  CpuIdentity cpu_;
  Capabilities pmu_;
  std::vector<CountPredictor> predictors_;
  std::map<unsigned, Running> running_;
  std::map<unsigned, std::string> early_reports_;
  History history_;
};

}  // namespace vpmu
