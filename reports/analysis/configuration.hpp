// SPDX-License-Identifier: GPL-2.0-or-later
// All that can change a run's verdicts. Only runs that agree in it share a column of a report.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

// By their names in results.json.
using HostFacts = std::map<std::string, std::string>;

// How much a run has tested.
enum class Extent { whole, stopped_early, nothing };

struct Configuration {
  Configuration(const Results& run, std::string guest_cpu);

  HostInfo host;  // of its first run
  std::string guest_model;
  GuestPmu guest_pmu;  // empty if no guest has reported it
  Extent extent;
  bool had_no_pmu;
  HostFacts facts;

  // Equal for configurations that can be one. Those also have to agree with each other.
  [[nodiscard]] std::string column_key() const;

  // A run records some facts only if a test needs them, so an absent one is no difference.
  [[nodiscard]] bool agrees_with(const Configuration& other) const;
  void take_facts_of(const Configuration& other);

  // For links. It depends on no other run, and on no fact that has its default.
  [[nodiscard]] std::string id() const;

  // Results from a VM or an emulator do not pass for the CPU model's, so its name says which.
  [[nodiscard]] std::string cpu() const;
  [[nodiscard]] std::string short_kernel() const;  // empty without KVM
  [[nodiscard]] std::string qemu() const;

  // What is unusual about it, but for the mediated PMU: noise, replaced parts, an early stop.
  [[nodiscard]] std::vector<std::string> remarks() const;

  // The bare model and the synthetic CPUs are there to check the suite and the lab.
  [[nodiscard]] bool is_a_control() const;
};

// Whether it took `--cpu-model` to get this guest CPU.
bool was_chosen(const HostInfo& host, const std::string& guest_model);

// In few words, such as "microcode 0x2b".
std::string describe_fact(const HostFacts& facts, const std::string& name);

}  // namespace vpmu
