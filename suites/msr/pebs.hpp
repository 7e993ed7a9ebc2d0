// SPDX-License-Identifier: GPL-2.0-or-later
// Intel's precise event-based sampling, in the formats from Ice Lake on, which KVM supports.
#pragma once

#include "suites/common.hpp"

namespace vpmu {

struct PebsSuite : PmuSuite {
  static constexpr const char* manual = "SDM Processor Event Based Sampling";
  static constexpr std::uint64_t ds_address = protocol::address_of(protocol::Region::scratch, 0);
  static constexpr std::uint32_t buffer = 0x1000;  // from the start of the area
  static constexpr std::uint32_t capacity = 16;

  void check_prerequisites() override {
    require(pmu().debug_store && pmu().pebs_format() >= 4, "needs PEBS of format 4 or later");
  }

  static std::uint32_t record(std::uint32_t index) {
    return buffer + index * intel::ds::record_size;
  }

  // For the buffer's index.
  static Check<Reading> holds_records(std::uint32_t count) {
    return Reads(ds_address + record(count));
  }

  // An empty buffer, and `counter` a period from its overflow. Neither it nor PEBS is on.
  Program prepared(std::uint32_t threshold = capacity, Counter counter = first) {
    namespace ds = intel::ds;
    // KVM would reuse an earlier host event, and perf the hardware counter that it had then.
    Program steps = taking_pmis().enable(counter, Event::branch_misses).disable(counter);
    for (std::uint32_t offset = record(0); offset < record(capacity); offset += 8)
      steps.store(offset, 0);
    return steps.store(ds::pebs_base, ds_address + record(0))
        .store(ds::pebs_index, ds_address + record(0))
        .store(ds::pebs_maximum, ds_address + record(capacity))
        .store(ds::pebs_threshold, ds_address + record(threshold))
        .store(ds::pebs_reload(counter.index), -period & pmu().max_value(counter))
        .write(intel::ds_area, ds_address)
        .clear_status(counter.global_bit())  // or an earlier overflow might give a record
        .set_before_overflow(counter, period);
  }

  Program sampling_on(Counter counter = first, Rings rings = Rings::user) {
    return program()
        .write(intel::pebs_enable, counter.global_bit())
        .enable(counter, {.event = Event::branches, .rings = rings});
  }

  // Its reading is the buffer's index.
  Program stopped(Counter counter = first) {
    return program().disable(counter).write(intel::pebs_enable, 0).load(intel::ds::pebs_index);
  }

  // Runs enough user branches for `records` records, on the first counter.
  Program sample(std::uint32_t records, std::uint32_t threshold = capacity, bool enabled = true) {
    return prepared(threshold)
        .write(intel::pebs_enable, enabled ? first.global_bit() : 0)
        .enable(first, {.event = Event::branches, .rings = Rings::user})
        .user_loop(records * period + period / 2)
        .then(stopped());
  }
};

}  // namespace vpmu
