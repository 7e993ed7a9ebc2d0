// SPDX-License-Identifier: GPL-2.0-or-later
// What reading and writing each register does. Counting is pmu.hpp's job.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/arch/x86/model/state.hpp"
#include "harness/arch/x86/pmu/capabilities.hpp"

namespace vpmu::model {

class RegisterFile {
 public:
  RegisterFile(const Capabilities& pmu, State& state) : pmu_(pmu), state_(state) {}

  // Nothing, and false, mean #GP.
  [[nodiscard]] std::optional<std::uint64_t> read(const Register& reg) const;
  bool write(const Register& reg, std::uint64_t value);

 private:
  // Where a register that simply holds a value keeps it, and which bits it has.
  struct Cell {
    std::uint64_t* storage;
    std::uint64_t valid_bits;
  };
  [[nodiscard]] bool exists(const Register& reg) const;
  [[nodiscard]] std::uint64_t counters_in_use() const;
  [[nodiscard]] std::optional<Cell> cell_of(const Register& reg) const;
  [[nodiscard]] std::optional<std::uint64_t> accepted(std::uint64_t value,
                                                      std::uint64_t valid_bits) const;

  const Capabilities& pmu_;
  State& state_;
};

}  // namespace vpmu::model
