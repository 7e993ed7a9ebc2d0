// SPDX-License-Identifier: GPL-2.0-or-later
// A program is a short list of PMU steps for a guest to carry out.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/arch/x86/pmu/event_filter.hpp"

namespace vpmu {

enum class Op {
  write_msr,
  read_msr,
  rdpmc,
  cpuid,
  loop,
  nops,
  lfence,
  enter_user,
  leave_user,
  allow_user_rdpmc,
  allow_interrupts,
  write_lvt,
  read_lvt,
  count_pmis,
  halt,
  store,
  load,
  fault,
  die,
  enter_nested,
  leave_nested,
  // The rest call the VMM.
  deschedule,
  save_and_restore,
  allow_events,
  deny_events,
};

// What a loop does on each turn, besides counting down.
enum class Body {
  empty,
  cpuid,         // exits; KVM skips the instruction
  apic_read,     // exits, unless the CPU virtualizes the APIC; KVM emulates it
  port_write,    // exits all the way to QEMU; ring 0 only
  emulated_nop,  // these two need KVM's force_emulation_prefix
  emulated_branch,
  cache_miss,
  random_branch,
  cpuid_and_nops,  // stays in the guest for a while after each exit
};

// Both take one path through the agent, but KVM intercepts only the second.
enum class Fault { divide_error, invalid_opcode };

enum class Death { hang, triple_fault, panic };

enum class Delivery { nmi, vector };

struct Step {
  Op op;
  std::uint32_t operand = 0;  // an MSR, index, leaf, offset, Body, Fault or Death
  std::uint64_t value = 0;
  bool may_fault = false;  // otherwise a fault fails the test
  bool emulated = false;   // carries KVM's forced-emulation prefix

  // Whether the step yields a Reading.
  [[nodiscard]] bool observes() const { return may_fault || yields_a_value(); }
  [[nodiscard]] bool yields_a_value() const;
  [[nodiscard]] bool accesses_a_register() const;
  [[nodiscard]] bool forces_emulation() const;
  [[nodiscard]] bool calls_the_vmm() const { return op >= Op::deschedule; }
  // Nothing, unless the step replaces the event filter.
  [[nodiscard]] std::optional<ListFilter> filter() const;
  [[nodiscard]] Msr msr() const { return Msr{operand}; }
  bool operator==(const Step&) const = default;
};

std::string to_text(const Step& step);

class Program {
 public:
  explicit Program(const Capabilities& pmu = {}) : pmu_(pmu) {}

  // Counters, through the registers that a current driver would pick. A program starts
  // out believing that all fixed counters are off.
  Program& set(Counter counter, std::uint64_t value);
  Program& set_before_overflow(Counter counter, std::uint64_t events);
  Program& enable(Counter counter, const Selector& selector);
  Program& enable(Counter counter, Event event) {
    return enable(counter, Selector{.event = event});
  }
  Program& disable(Counter counter);
  Program& read(Counter counter) { return read(pmu_.value_register(counter)); }
  // RDPMC does not serialize, so unless it exits, it could read the counter before earlier work has
  // retired. This one waits for that work.
  Program& rdpmc(Counter counter) { return add({Op::lfence}).rdpmc(counter.rdpmc_index()); }
  Program& set_global_control(std::uint64_t bits) { return write(pmu_.global_control(), bits); }
  Program& read_status() { return read(pmu_.global_status()); }
  Program& clear_status(std::uint64_t bits) { return write(pmu_.global_status_clear(), bits); }

  // Stops and zeroes every counter, opens the global control to all, and masks the PMI.
  Program& clear_pmu();
  // The same, and makes KVM drop the host events that it keeps for reuse, and their counts.
  Program& clear_pmu_and_events();
  [[deprecated("use clear_pmu()")]] Program& tidy() { return clear_pmu(); }
  [[deprecated("use clear_pmu_and_events()")]] Program& scrub() { return clear_pmu_and_events(); }

  // Registers.
  Program& write(Msr msr, std::uint64_t value) {
    return add({Op::write_msr, number_of(msr), value});
  }
  Program& read(Msr msr) { return add({Op::read_msr, number_of(msr)}); }
  Program& rdpmc(std::uint32_t index) { return add({Op::rdpmc, index}); }
  Program& cpuid(std::uint32_t leaf) { return add({Op::cpuid, leaf}); }

  // These qualify the step before. One that may fault always yields a Reading.
  Program& may_fault();
  Program& emulated();

  // Work to count.
  Program& loop(std::uint64_t turns, Body body = Body::empty);
  Program& nops(std::uint64_t count) { return add({Op::nops, 0, count}); }
  Program& enter_user() { return add({Op::enter_user}); }
  Program& leave_user() { return add({Op::leave_user}); }
  Program& user_loop(std::uint64_t turns, Body body = Body::empty);
  Program& halt(std::uint64_t microseconds) { return add({Op::halt, 0, microseconds}); }
  Program& fault(Fault kind);
  Program& die(Death kind) { return add({Op::die, static_cast<std::uint32_t>(kind)}); }
  Program& allow_user_rdpmc(bool allowed) {
    return add({Op::allow_user_rdpmc, 0, allowed ? 1U : 0U});
  }

  // A guest of the guest's own, on SVM. Nothing in it exits to the outer one.
  Program& enable_svm(bool enabled = true);
  Program& enter_nested() { return add({Op::enter_nested}); }
  Program& leave_nested() { return add({Op::leave_nested}); }

  // What the direct VMM does between two instructions. No other VMM can.
  Program& deschedule() { return add({Op::deschedule}); }
  // Into a new VM. The seed shuffles the order of the registers, and 0 keeps KVM's.
  Program& save_and_restore(std::uint64_t seed = 0) { return add({Op::save_and_restore, 0, seed}); }
  // Each replaces the VM's event filter.
  Program& allow_only(EventList events) { return add({Op::allow_events, 0, events.bits}); }
  Program& deny(EventList events) { return add({Op::deny_events, 0, events.bits}); }

  // The PMI.
  Program& route_pmi(Delivery delivery);
  Program& mask_pmi();
  Program& read_lvt() { return add({Op::read_lvt}); }
  Program& count_pmis() { return add({Op::count_pmis}); }
  Program& allow_interrupts(bool allowed) {
    return add({Op::allow_interrupts, 0, allowed ? 1U : 0U});
  }
  Program& on_pmi(const Program& handler);

  // Eight bytes at an offset in this CPU's scratch area.
  Program& store(std::uint32_t offset, std::uint64_t value) {
    return add({Op::store, offset, value});
  }
  Program& load(std::uint32_t offset) { return add({Op::load, offset}); }

  Program& add(const Step& step);
  // The steps of another program, and its handler if it has one.
  Program& then(const Program& more);

  [[nodiscard]] bool calls_the_vmm() const;
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const std::vector<Step>& handler() const { return handler_; }

 private:
  Capabilities pmu_;
  std::vector<Step> steps_;
  std::vector<Step> handler_;
  std::uint64_t fixed_control_ = 0;
};

}  // namespace vpmu
