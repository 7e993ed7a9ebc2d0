#include <cstring>

#include "harness/model/pmu.hpp"
#include "harness/testing/support.hpp"

namespace vpmu::model {
namespace {

// Stands in for the emulator.
class Cpu {
 public:
  static constexpr unsigned host = 0;
  static constexpr unsigned guest = LAB_PMU_CONTEXT_GUEST;
  static constexpr unsigned user = LAB_PMU_CONTEXT_USER;

  explicit Cpu(const Config& config) : parameters_(config) {
    view.state = state_.data();
    view.tallies = &tallies;
  }

  void retire(std::uint64_t instructions, std::uint64_t branches = 0, unsigned context = host) {
    tallies.instructions[context] += instructions;
    tallies.branches[context] += branches;
  }
  bool write(std::uint32_t msr, std::uint64_t value) {
    return pmu().write_msr(Msr{msr}, value) == LAB_PMU_DONE;
  }
  std::optional<std::uint64_t> read(std::uint32_t msr) {
    std::uint64_t value = 0;
    return pmu().read_msr(Msr{msr}, value) == LAB_PMU_DONE ? std::optional(value) : std::nullopt;
  }
  Pmu pmu() { return {parameters_, view}; }

  LabPmuTallies tallies{};
  LabPmuCpu view{};

 private:
  Parameters parameters_;
  std::array<std::uint64_t, LAB_PMU_STATE_WORDS> state_{};
};

struct AmdModel : testing::Test {
  static constexpr std::uint32_t selector = 0xc0010200;
  static constexpr std::uint32_t counter = 0xc0010201;
  static constexpr std::uint32_t status = 0xc0000300;
  static constexpr std::uint32_t control = 0xc0000301;
  static constexpr std::uint64_t branches = 0x4300c2;
  static constexpr std::uint64_t interrupt = 1 << 20;

  std::optional<std::uint64_t> count_everywhere(std::uint64_t bits) {
    cpu.write(counter, 0);
    cpu.write(selector, bits);
    cpu.retire(1, 1, Cpu::host);
    cpu.retire(10, 10, Cpu::host | Cpu::user);
    cpu.retire(100, 100, Cpu::guest);
    cpu.retire(1000, 1000, Cpu::guest | Cpu::user);
    return cpu.read(counter);
  }

  Cpu cpu{{default_cpu_profile(Vendor::amd)}};
};

TEST_F(AmdModel, FiltersByRing) {
  EXPECT_EQ(count_everywhere(branches), 1111);
  EXPECT_EQ(count_everywhere(0x4100c2), 1010);
  EXPECT_EQ(count_everywhere(0x4200c2), 101);
  EXPECT_EQ(count_everywhere(0x0300c2), 0);
}

TEST_F(AmdModel, FiltersByHostAndGuestOnlyUnderSvm) {
  for (const std::uint64_t bits : {bit(40), bit(41), bit(40) | bit(41)}) {
    EXPECT_EQ(count_everywhere(branches | bits), 0);
  }
  cpu.view.is_hypervisor = true;
  EXPECT_EQ(count_everywhere(branches | bit(40)), 1100);
  EXPECT_EQ(count_everywhere(branches | bit(41)), 11);
  EXPECT_EQ(count_everywhere(branches | bit(40) | bit(41)), 1111);
}

TEST_F(AmdModel, AppliesTheCounterMask) {
  EXPECT_EQ(count_everywhere(branches | 1 << 24), 1111);
  EXPECT_EQ(count_everywhere(branches | 2 << 24), 0);
  EXPECT_EQ(count_everywhere(branches | 2 << 24 | bit(23)), count_everywhere(0x430076));
}

TEST_F(AmdModel, GlobalControlStartsOpenAndGates) {
  EXPECT_EQ(cpu.read(control), 0x3f);
  cpu.write(control, 0x3e);
  EXPECT_EQ(count_everywhere(branches), 0);
}

TEST_F(AmdModel, TheFreezeBitStopsCountersUntilItIsCleared) {
  cpu.write(0xc0000303, low_bits(64));
  EXPECT_EQ(cpu.read(status), 0x0c00'0000'0000'003f);
  EXPECT_EQ(count_everywhere(branches), 0);
  cpu.write(0xc0000302, bit(59));
  EXPECT_EQ(count_everywhere(branches), 1111);
}

TEST_F(AmdModel, LegacyRegistersAreAliases) {
  cpu.write(0xc0010004, low_bits(64));
  EXPECT_EQ(cpu.read(counter), low_bits(48));
}

TEST_F(AmdModel, OverflowsOnTheVeryEventWithOnePmi) {
  cpu.write(counter, low_bits(48) - 9);
  cpu.write(selector, branches | interrupt);
  cpu.retire(9, 9);
  EXPECT_FALSE(cpu.pmu().poll().raise_pmi);
  EXPECT_EQ(cpu.read(status), 0);
  cpu.retire(1, 1);
  const LabPmuPollResult result = cpu.pmu().poll();
  EXPECT_TRUE(result.raise_pmi);
  EXPECT_FALSE(result.mask_lvt);
  EXPECT_EQ(cpu.read(status), 1);
  EXPECT_FALSE(cpu.pmu().poll().raise_pmi);
}

TEST_F(AmdModel, HeadroomNeverReachesAnOverflow) {
  cpu.write(counter, low_bits(48) - 999);
  cpu.write(selector, branches);
  const LabPmuPollResult result = cpu.pmu().poll();
  for (unsigned context = 0; context < LAB_PMU_CONTEXTS; ++context) {
    EXPECT_GT(result.headroom[context], 0);
    cpu.retire(result.headroom[context], result.headroom[context], context);
  }
  EXPECT_EQ(cpu.read(status), 0);
}

// Runs a loop of two instructions, and polls only when its next turn would pass the headroom.
TEST_F(AmdModel, ReachesAnOverflowExactlyAndInFewPolls) {
  constexpr std::uint64_t instructions = 0x4300c0;
  constexpr std::uint64_t period = 100'000;
  cpu.write(counter, low_bits(48) - (period - 1));
  cpu.write(selector, instructions | interrupt);
  unsigned polls = 0;
  for (auto result = cpu.pmu().poll(); !result.raise_pmi; result = cpu.pmu().poll()) {
    cpu.retire(std::max<std::uint64_t>(result.headroom[Cpu::host] / 2, 1) * 2);
    ++polls;
  }
  EXPECT_EQ(cpu.tallies.instructions[Cpu::host], period);
  EXPECT_LE(polls, 5);
}

TEST_F(AmdModel, RefusesWhatItLacks) {
  std::uint64_t value = 0;
  EXPECT_EQ(cpu.pmu().rdpmc(15, value), LAB_PMU_DONE);  // the last of the L3 cache's
  EXPECT_EQ(cpu.pmu().rdpmc(16, value), LAB_PMU_FAULT);
  EXPECT_EQ(cpu.pmu().read_msr(Msr{0xc001020c}, value), LAB_PMU_FAULT);
  EXPECT_EQ(cpu.pmu().read_msr(Msr{0x38f}, value), LAB_PMU_NOT_MINE);
}

TEST(IntelModel, ExtendsNarrowWritesAndFaultsOnReservedBits) {
  Cpu cpu({cpu_profile("synthetic-skylake-stepping-3")});
  EXPECT_TRUE(cpu.write(0xc1, 0x8000'0000));
  EXPECT_EQ(cpu.read(0x4c1), 0xffff'8000'0000);
  EXPECT_FALSE(cpu.write(0x4c1, bit(48)));
  EXPECT_FALSE(cpu.write(0x38f, bit(4)));
  EXPECT_FALSE(cpu.write(0x38e, 0));
}

TEST(IntelModel, FixedCountersNeedTheirGlobalBit) {
  Cpu cpu({cpu_profile("synthetic-skylake-stepping-3")});
  cpu.write(0x38d, 0x3);
  cpu.retire(5);
  cpu.write(0x38f, bit(32));
  cpu.retire(7);
  EXPECT_EQ(cpu.read(0x309), 7);
}

// A counter with PEBS has just overflowed. Memory holds the debug store, and then its buffer.
class AfterPebsOverflow {
 public:
  explicit AfterPebsOverflow(bool isolated)
      : cpu({cpu_profile(isolated ? "synthetic-skylake" : "synthetic-skylake-stepping-3")}) {
    word(intel::ds::pebs_index) = buffer;
    word(intel::ds::pebs_maximum) = word(intel::ds::pebs_threshold) = sizeof(memory_);
    cpu.view.emulator = this;
    cpu.view.access = [](void* self, std::uint64_t address, void* data, std::uint64_t size,
                         bool write) {
      auto& pool = *static_cast<AfterPebsOverflow*>(self);
      void* place = &pool.word(address);
      if (pool.mapped) std::memcpy(write ? place : data, write ? data : place, size);
      return pool.mapped;
    };
    cpu.write(0xc1, low_bits(32));
    cpu.write(0x186, 0x4300c0);
    cpu.write(0x3f1, 1);
    cpu.retire(1);
  }

  std::uint64_t records_after(std::uint64_t instructions) {
    cpu.retire(instructions);
    cpu.pmu().poll();
    return (word(intel::ds::pebs_index) - buffer) / intel::ds::record_size;
  }

  Cpu cpu;
  bool mapped = true;

 private:
  static constexpr std::uint64_t buffer = 0x100;
  std::uint64_t& word(std::uint64_t address) { return memory_.at(address / 8); }

  std::array<std::uint64_t, 64> memory_{};
};

TEST(Pebs, ARecordOnItsWayOutlivesGlobalControl) {
  AfterPebsOverflow pool(false);
  pool.cpu.write(0x38f, 0);
  EXPECT_EQ(pool.records_after(1), 0);
  EXPECT_EQ(pool.records_after(1000), 1);
}

TEST(Pebs, TurningItOffWaitsForTheRecord) {
  AfterPebsOverflow pool(false);
  pool.cpu.write(0x3f1, 0);
  EXPECT_EQ(pool.records_after(0), 1);
}

TEST(Pebs, AnIsolatedRecordWaitsForGlobalControlAndForItsPage) {
  AfterPebsOverflow pool(true);
  pool.cpu.write(0x38f, 0);
  EXPECT_EQ(pool.records_after(1000), 0);
  pool.cpu.write(0x38f, 1);
  pool.mapped = false;
  EXPECT_EQ(pool.records_after(1), 0);
  pool.mapped = true;
  EXPECT_EQ(pool.records_after(1), 1);
  EXPECT_EQ(pool.cpu.read(0x38e), 0);
}

TEST(NoisyModel, CountsEntriesAndRepeatsItselfForOneSeed) {
  const auto count = [](std::uint64_t seed, std::uint64_t selector) {
    Cpu cpu({default_cpu_profile(Vendor::amd), seed});
    cpu.view.is_hypervisor = true;
    cpu.write(0xc0010200, selector);
    cpu.retire(1'000'000, 100, Cpu::guest);
    cpu.tallies.vm_entries[Cpu::guest] = 3;
    return cpu.read(0xc0010201);
  };
  EXPECT_EQ(count(1, 0x4300c2), 103);
  EXPECT_EQ(count(1, 0x430076), count(1, 0x430076));
  EXPECT_NE(count(1, 0x430076), count(2, 0x430076));
}

TEST(NoisyModel, CountsEntriesOnlyOnACpuThatDoes) {
  const auto branches_on = [](std::string_view name) {
    Cpu cpu({cpu_profile(name), 1});
    cpu.view.is_hypervisor = true;
    cpu.write(0x38f, 1);
    cpu.write(0x186, 0x4300c4);
    cpu.retire(1000, 100, Cpu::guest);
    cpu.tallies.vm_entries[Cpu::guest] = 3;
    return cpu.read(0xc1);
  };
  EXPECT_EQ(branches_on("synthetic-snow-ridge"), 103);
  EXPECT_EQ(branches_on("synthetic-skylake"), 100);
}

TEST(ModelConfig, RoundTripsAndRefusesJunk) {
  EXPECT_EQ(parse_config("synthetic-skylake:7"), (Config{cpu_profile("synthetic-skylake"), 7}));
  EXPECT_EQ(parse_config("synthetic-milan"), Config{cpu_profile("synthetic-milan")});
  for (const char* junk : {"", "arm", "synthetic-milan:", "synthetic-milan:x"})
    EXPECT_FALSE(parse_config(junk)) << junk;
}

TEST(CpuProfiles, ShowTheirPmuInCpuidAndNameRowsThatExist) {
  for (const CpuProfile& cpu : cpu_profiles()) {
    SCOPED_TRACE(cpu.name);
    Capabilities enumerated = enumerate_pmu([&](std::uint32_t number) {
      const bool amd = cpu.pmu.vendor == Vendor::amd;
      if (number == leaf::extended_limit) return CpuidResult{.eax = leaf::amd_pmu};
      if (number != leaf::vendor) return amend_cpuid(cpu.pmu, number, {});
      return amd ? CpuidResult{0xd, 0x68747541, 0x444d4163, 0x69746e65}
                 : CpuidResult{0xd, 0x756e6547, 0x6c65746e, 0x49656e69};
    });
    enumerated.perf_capabilities = cpu.pmu.perf_capabilities;
    EXPECT_EQ(enumerated, cpu.pmu);
    for (const std::string_view other : {cpu.without_pebs_isolation, cpu.with_noise}) {
      EXPECT_TRUE(other.empty() || cpu_profile(other).pmu.vendor == cpu.pmu.vendor);
    }
  }
}

}  // namespace
}  // namespace vpmu::model
