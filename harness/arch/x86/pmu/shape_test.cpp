// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/arch/x86/pmu/shape.hpp"

#include "harness/arch/x86/pmu/capabilities.hpp"
#include "harness/arch/x86/pmu/event_filter.hpp"
#include "harness/arch/x86/testing/real_cpus.hpp"
#include "harness/base/testing/support.hpp"

namespace vpmu {
namespace {

std::string pmu_of(const std::string& cpu, std::string_view shape) {
  const Cpuid offered = real_cpus().at(cpu);
  return describe(enumerate_pmu([&](std::uint32_t number, std::uint32_t subleaf) {
    return parse_shape(shape).apply(offered, number, subleaf);
  }));
}

TEST(Shapes, ChangeWhatEachVendorsCpuidCanSay) {
  EXPECT_EQ(pmu_of("ice-lake-sp", "counters=2,fixed=1"),
            "Intel PMU version 5, 2 general and 1 fixed counters");
  EXPECT_EQ(pmu_of("arrow-lake", "counters=2,fixed=1"),
            "Intel PMU version 6, 2 general and 1 fixed counters");
  EXPECT_EQ(pmu_of("ice-lake-sp", "version=0"), "no PMU");
  EXPECT_EQ(pmu_of("genoa", "counters=2,width=40"), "AMD PMU, 2 core counters, PerfMonV2");
  EXPECT_EQ(pmu_of("genoa", "version=1"), "AMD PMU, 6 core counters");
  EXPECT_EQ(pmu_of("milan", "counters=2"), "AMD PMU, 4 legacy counters");
}

TEST(Shapes, ComeBackFromText) {
  EXPECT_EQ(to_text(parse_shape("Capabilities=0X2000,WIDTH=40")), "width=40,capabilities=0x2000");
  for (const char* text : {"counters", "counters=", "counters=0x", "counters=-1", "counters=2x",
                           "count=2", "width=65", "tsx=0,"})
    EXPECT_THROW(parse_shape(text), std::invalid_argument) << text;
}

TEST(EventLists, BecomeEachVendorsCodes) {
  const EventList list{EventList::of(Event::branches).bits | fixed(2).global_bit()};
  const ListFilter filter{FilterAction::deny, list};
  EXPECT_THAT(filter.encoded_for(Vendor::amd).entries, ElementsAre(0xc2));
  EXPECT_THAT(filter.encoded_for(Vendor::intel).entries, ElementsAre(0xc4));
  EXPECT_EQ(filter.encoded_for(Vendor::intel).fixed_counters, 4);
}

}  // namespace
}  // namespace vpmu
