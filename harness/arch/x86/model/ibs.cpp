// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/model/ibs.hpp"

#include <algorithm>

namespace vpmu::model {
namespace {

// These are the fields of IBS_OP_CTL. The period's low field holds its bits 19:4, and the high
// field holds its bits 26:20.
constexpr std::uint64_t period_low = low_bits(16);
constexpr std::uint64_t enabled = bit(17);
constexpr std::uint64_t has_sample = bit(18);
constexpr std::uint64_t counts_ops = bit(19);
constexpr std::uint64_t period_high = low_bits(7) << 20;
constexpr unsigned count_shift = 32;
constexpr std::uint64_t count_field = low_bits(27) << count_shift;

}  // namespace

bool Ibs::owns(const Register& reg) {
  return reg.role == Role::ibs_control || reg.role == Role::ibs_op_control ||
         reg.role == Role::ibs_op_address;
}

std::uint64_t Ibs::read(const Register& reg) const {
  constexpr std::uint64_t uses_extended_lvt_0 = bit(8);
  if (reg.role == Role::ibs_control) return uses_extended_lvt_0;
  return reg.role == Role::ibs_op_control ? state_.control : state_.address;
}

bool Ibs::write(const Register& reg, std::uint64_t value) {
  if (reg.role == Role::ibs_op_address) state_.address = value;
  if (reg.role == Role::ibs_op_control) {
    state_.control =
        value & (period_low | enabled | has_sample | counts_ops | period_high | count_field);
  }
  return reg.role != Role::ibs_control;
}

std::optional<Event> Ibs::counted_event() const {
  if ((state_.control & (enabled | has_sample)) != enabled) return std::nullopt;
  return (state_.control & counts_ops) != 0 ? Event::instructions : Event::cycles;
}

std::uint64_t Ibs::events_before_sample() const {
  const std::uint64_t period = (state_.control & period_low) << 4 | (state_.control & period_high);
  return period - std::min(period, (state_.control >> count_shift) + 1);
}

bool Ibs::advance(std::uint64_t events, std::uint64_t address) {
  if (events <= events_before_sample()) {
    state_.control += events << count_shift;
    return false;
  }
  state_.control = (state_.control & ~count_field) | has_sample;
  state_.address = address;
  return true;
}

}  // namespace vpmu::model
