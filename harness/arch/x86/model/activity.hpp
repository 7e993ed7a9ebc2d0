// SPDX-License-Identifier: GPL-2.0-or-later
// The model's imaginary pipeline turns the emulator's tallies into events.
//
// Instructions, branches, loads and stores are real. An instruction takes two cycles and retires in
// one of them. There is no cache and no predictor: their events are fixed fractions, and each
// CLFLUSH is followed by a miss.
//
// Noise adds what is documented of real CPUs: cycles vary, the PMI skids, and the CPU has the
// quirks that its profile names.
#pragma once

#include <array>
#include <cstdint>

#include "harness/arch/x86/model/config.hpp"
#include "harness/arch/x86/model/state.hpp"
#include "harness/arch/x86/pmu/selector.hpp"

namespace vpmu::model {

// An Activity holds the events of one context over some span.
struct Activity {
  std::array<std::uint64_t, known_events> events{};

  std::uint64_t& operator[](Event event) { return events.at(static_cast<std::size_t>(event)); }
  std::uint64_t operator[](Event event) const { return events.at(static_cast<std::size_t>(event)); }

  // Returns how far a counter moves, given its counter mask and its invert and edge bits.
  [[nodiscard]] std::uint64_t increment_for(const Selector& selector) const;
};

class Pipeline {
 public:
  Pipeline(const Config& config, State& state)
      : noise_seed_(config.noise_seed), cpu_(config.cpu), state_(state) {}

  // Returns the context's events since `state.settled`.
  Activity activity_in(unsigned context, const LabPmuCpu& cpu);

  // Returns the number of instructions between an overflow and its PMI.
  std::uint64_t skid();

  // Returns the most that a counter with this selector can move in one instruction.
  [[nodiscard]] std::uint64_t peak_rate(const Selector& selector) const;

 private:
  std::uint64_t random_up_to(std::uint64_t limit);

  std::optional<std::uint64_t> noise_seed_;
  const CpuProfile& cpu_;
  State& state_;
};

}  // namespace vpmu::model
