// Intel's precise event-based sampling, in the formats from Ice Lake on, which KVM supports.
#include "suites/common.hpp"

namespace vpmu {
namespace {

struct Pebs : PmuSuite {
  static constexpr const char* manual = "SDM Processor Event Based Sampling";
  static constexpr std::uint64_t ds_address = protocol::address_of(protocol::Area::scratch, 0);
  static constexpr std::uint32_t buffer = 0x1000;  // from the start of the area
  static constexpr std::uint32_t capacity = 16;

  void check_prerequisites() override {
    require(pmu().debug_store && pmu().pebs_format() >= 4, "needs PEBS of format 4 or later");
  }

  static std::uint32_t record(std::uint32_t index) {
    return buffer + index * intel::ds::record_size;
  }

  // Runs enough user branches for `records` records, on the first counter. Its last reading is the
  // buffer's index.
  Program sample(std::uint32_t records, std::uint32_t threshold = capacity, bool enabled = true) {
    namespace ds = intel::ds;
    Program steps = taking_pmis();
    for (std::uint32_t offset = record(0); offset < record(capacity); offset += 8)
      steps.store(offset, 0);
    return steps.store(ds::pebs_base, ds_address + record(0))
        .store(ds::pebs_index, ds_address + record(0))
        .store(ds::pebs_maximum, ds_address + record(capacity))
        .store(ds::pebs_threshold, ds_address + record(threshold))
        .store(ds::pebs_reload(0), -period & pmu().max_value(first))
        .write(intel::ds_area, ds_address)
        .clear_status(first.global_bit())  // or an earlier overflow might give a record
        .write(intel::pebs_enable, enabled ? first.global_bit() : 0)
        .set_before_overflow(first, period)
        .enable(first, {.event = Event::branches, .rings = Rings::user})
        .user_loop(records * period + period / 2)
        .disable(first)
        .write(intel::pebs_enable, 0)
        .load(ds::pebs_index);
  }
};

PMU_TEST(Pebs, WritesARecordEachPeriod, manual,
         "each period gives one record, with its size, its counter and an address in the loop") {
  constexpr std::uint32_t records = 4;
  const auto seen = run(sample(records).count_pmis());
  EXPECT_THAT(seen[0], Reads(ds_address + record(records)));
  EXPECT_THAT(seen[1], SawPmis(0));
  for (std::uint32_t index = 0; index < records; ++index) {
    const auto fields = run(program()
                                .load(record(index))
                                .load(record(index) + intel::ds::record_address)
                                .load(record(index) + intel::ds::record_counters));
    EXPECT_THAT(fields[0].value() >> 48, Is(intel::ds::record_size));
    EXPECT_THAT(fields[1].value(),
                IsBetween(seen.loop_code(0).branch_to, seen.loop_code(0).branch_from));
    EXPECT_THAT(fields[2], Reads(first.global_bit()));
  }
}

PMU_TEST(Pebs, ThresholdRaisesAPmi, manual,
         "the record that reaches the threshold raises a PMI and flags the buffer") {
  const auto seen = run(sample(2, 2)
                            .count_pmis()
                            .read_status()
                            .clear_status(intel::status_buffer_overflow)
                            .read_status());
  EXPECT_THAT(seen[1], SawPmis(1));
  EXPECT_THAT(seen[2], HasBitsSet(intel::status_buffer_overflow));
  EXPECT_THAT(seen[3], HasBitsClear(intel::status_buffer_overflow));
}

PMU_TEST(Pebs, NeedsItsEnableBit, manual,
         "an overflow writes no record unless PEBS is enabled for the counter") {
  EXPECT_THAT(run(sample(1, capacity, false))[0], Reads(ds_address + record(0)));
  EXPECT_THAT(run(sample(1))[0], Reads(ds_address + record(1)));
}

PMU_TEST(Pebs, RefusesBadSettings, manual,
         "a non-canonical area, and an absent counter's enable bit, raise #GP") {
  EXPECT_THAT(read_back(intel::ds_area, ds_address), Reads(ds_address));
  EXPECT_THAT(try_write(intel::ds_area, bit(63)), Faults());
  EXPECT_THAT(try_write(intel::pebs_enable, bit(pmu().general_counters)), Faults());
}

// Adaptive records could hold the host's branch records. Withdrawn by 9e985cbf2942 (Linux 6.9).
PMU_TEST(Pebs, AdaptiveRecordsAreNotOffered, authority::kvm,
         "the capability is clear and its register absent") {
  require_msr_faults();
  if (pmu().has_adaptive_pebs()) require_kvm();  // a CPU itself may offer them
  EXPECT_THAT(try_read(intel::perf_capabilities), HasBitsClear(intel::capability_adaptive_pebs));
  expect_absent(intel::pebs_data_config);
}

// If the host's perf ran a counter's event on another hardware counter, that one was kept off in
// the guest for as long as any counter had PEBS enabled.
PMU_TEST(Pebs, LeavesOtherCountersCounting, manual,
         "a counter without PEBS counts exactly while another has it enabled") {
  run(program().write(intel::ds_area, ds_address).write(intel::pebs_enable, first.global_bit()));
  EXPECT_THAT(count(second, Event::branches, loop()), CountedExactly());
  run(program().write(intel::pebs_enable, 0));
}

}  // namespace
}  // namespace vpmu
