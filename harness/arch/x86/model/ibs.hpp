// SPDX-License-Identifier: GPL-2.0-or-later
// This is the model of AMD's instruction-based sampling of ops (APM 2, 13.3). It counts in every
// ring, and in guests too. A sample has an address and nothing else: the op's data registers read
// 0.
#pragma once

#include <optional>

#include "harness/arch/x86/model/state.hpp"
#include "harness/arch/x86/pmu/selector.hpp"

namespace vpmu::model {

// These CPUID bits announce the sampling of ops, by cycles or by ops, with a count that can be read
// and written, with periods of 27 bits, and with a flag for an invalid address.
inline constexpr std::uint32_t ibs_features = 0xdd;

class Ibs {
 public:
  explicit Ibs(IbsState& state) : state_(state) {}

  static bool owns(const Register& reg);
  [[nodiscard]] std::uint64_t read(const Register& reg) const;
  // Returns false if the write raises #GP.
  bool write(const Register& reg, std::uint64_t value);

  // Returns the event that IBS counts. There is none while IBS is off, or while it holds a sample
  // that software has not taken.
  [[nodiscard]] std::optional<Event> counted_event() const;
  // Returns how many events can pass without a sample.
  [[nodiscard]] std::uint64_t events_before_sample() const;
  // Counts the events, and returns whether they made a sample. The sample gets `address`.
  bool advance(std::uint64_t events, std::uint64_t address);

 private:
  IbsState& state_;
};

}  // namespace vpmu::model
