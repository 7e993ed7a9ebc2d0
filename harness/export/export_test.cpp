// SPDX-License-Identifier: GPL-2.0-or-later
// ci/selftest/exported-selftests builds and runs what is written here.
#include "harness/export/export.hpp"

#include <algorithm>

#include "harness/reproducer/text.hpp"
#include "harness/testing/support.hpp"

namespace vpmu::exporting {
namespace {

std::string exported(const std::string& text, Format format = Format::selftest) {
  return to_c({"name", heading_of(text), parse_for_each_vendor(text, "typed")}, format);
}

TEST(Exports, TheFindingsSelftestsAreUpToDate) {
  unsigned compared = 0;
  for (const auto& entry : fs::recursive_directory_iterator(source_file("docs/findings"))) {
    std::string name = entry.path().filename();
    if (!name.ends_with("_test.c")) continue;
    std::ranges::replace(name, '_', '-');
    const fs::path reproducer =
        entry.path().parent_path() / (name.substr(0, name.rfind('-')) + ".txt");
    EXPECT_EQ(read_file(entry), exported(read_file(reproducer))) << entry;
    ++compared;
  }
  EXPECT_GT(compared, 10);
}

TEST(Exports, ChecksWaitUntilTheEndAndBranchesAreCountedExactly) {
  const std::string code = exported(
      "vendor intel\nwrmsr SELECTOR2 branches+0x430000\nloop 1000\nrdpmc 2 expect count\nloop 5");
  EXPECT_THAT(code, HasSubstr("\tval[0] = read_pmc(0x2);\n\tLOOP(5, \"\");\n\n\tcheck(\"rdpmc "
                              "0x2\", val[0], 1000, 1000);\n"));
  EXPECT_THAT(code, HasSubstr("NR_GP_COUNTERS) >= 3"));
  EXPECT_THAT(code, Not(HasSubstr("handle_nmi")));
}

TEST(Exports, ATestSkipsWhereACounterThatMustBeAbsentIsNot) {
  const std::string text = "vendor intel\nrdpmc 4 expect fault";
  EXPECT_THAT(exported(text), HasSubstr("NR_GP_COUNTERS) <= 4"));
  EXPECT_THAT(exported(text, Format::kvm_unit_tests),
              HasSubstr("REQUIRE(pmu.nr_gp_counters <= 4)"));
}

TEST(Exports, AHeadingCannotEndItsComment) {
  const std::string code = exported("# one */ two /* three /*/\nloop 1");
  EXPECT_THAT(code, HasSubstr(" * one * / two / * three / * /\n"));
}

TEST(Exports, WhatTheProjectCannotDoIsRefusedByName) {
  EXPECT_THAT(refusal_of([] { exported("enter-user\nleave-user"); }),
              HasSubstr("'enter-user' cannot be written"));
  EXPECT_THAT(refusal_of([] { exported("save-and-restore 0", Format::kvm_unit_tests); }),
              HasSubstr("cannot be written for kvm-unit-tests"));
  EXPECT_THAT(refusal_of([] { exported("pmu counters=2\nloop 1", Format::kvm_unit_tests); }),
              HasSubstr("shape"));
  EXPECT_THAT(refusal_of([] { exported("vendor intel\nrdmsr MSR_LBR_FROM0 expect 0x400072"); }),
              HasSubstr("C would move"));
}

}  // namespace
}  // namespace vpmu::exporting
