// SPDX-License-Identifier: GPL-2.0-or-later
// The compiler turns a program into straight-line machine code, and counts what that code will
// retire.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "guest-payloads/protocol.hpp"
#include "harness/arch/x86/program/program.hpp"

namespace vpmu {

struct Work {
  std::uint64_t instructions = 0;
  std::uint64_t branches = 0;
  std::uint64_t exits = 0;  // This is an upper bound.

  bool operator==(const Work&) const = default;
};

// A step takes effect between its two parts. The instruction that reads or writes a register
// retires afterwards, so a counter counts the WRMSR that starts it and not the one that stops it.
struct CompiledStep {
  Work before;
  Work after;
  std::uint64_t begin;  // All four of these are addresses in the guest.
  std::uint64_t end;
  std::uint64_t branch_from = 0;  // These two describe a loop's closing branch.
  std::uint64_t branch_to = 0;
};

struct MachineCode {
  protocol::ProgramHeader request;
  std::string bytes;
  std::vector<CompiledStep> steps;
};

inline constexpr std::uint64_t max_loop_turns = 4'000'000'000;
inline constexpr std::uint64_t max_halt_microseconds = 1'000'000;

struct BadStep : std::invalid_argument {
  BadStep(const std::string& cause, std::size_t where) : invalid_argument(cause), position(where) {}
  std::size_t position;  // The handler's steps are numbered after the program's.
};

// Throws std::invalid_argument for a program that is past a limit or could not run.
MachineCode compile(const Program& program, std::uint32_t cpu);

}  // namespace vpmu
