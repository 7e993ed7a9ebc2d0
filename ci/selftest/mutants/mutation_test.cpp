// SPDX-License-Identifier: GPL-2.0-or-later
#include "ci/selftest/mutants/mutation.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::mutants {
namespace {

std::vector<std::string> mutated_texts_in(const std::string& body) {
  std::vector<std::string> texts;
  for (const Mutant& mutant : mutants_of("a.c", "static int f(int a)\n{\n" + body + "\n}\n"))
    texts.push_back(mutant.after);
  return texts;
}

TEST(Mutants, FollowEachRule) {
  EXPECT_THAT(mutated_texts_in("if (a < 2) return a;"), ElementsAre("!(a < 2)", "a <= 2", "a < 3"));
  EXPECT_THAT(mutated_texts_in("b &= ~0xffull;"),
              ElementsAre("", "b |= ~0xffull;", "b &= 0xffull;", "b &= ~0x100ull;"));
  EXPECT_THAT(mutated_texts_in("struct s x = { .on = true, .n = 1 };"), ElementsAre("false", "0"));
  EXPECT_THAT(mutated_texts_in("for (i = 0; i; i++) break;"),
              ElementsAre("i = 1", "!(i)", "i--", ""));
}

TEST(Mutants, LeaveAloneWhatWouldNotCompileOrRun) {
  EXPECT_THAT(
      mutated_texts_in("/* a + 1; */\n#define B \\\n 1 + 2;\nWARN_ON(a > 1);\nu64 *p = (u64 *)&a;\n"
                       "switch (a) { case 1 ... 2: default: return p - q; }"),
      IsEmpty());
}

TEST(Mutants, ArePlantedBehindTheirSwitchesOnTheSameLines) {
  const std::string source =
      "void f(void)\n{\n\tif (a ||\n\t    b)\n\t\tg();\n\telse\n\t\treturn;\n}\n";
  const std::vector<Mutant> all = mutants_of("a.c", source);
  ASSERT_EQ(all.size(), 4);
  EXPECT_EQ(all[1].id + ' ' + all[1].function, "a.c:3.2 f");
  EXPECT_EQ(
      planted("a.c", source, {all[0], all[1], all[2]}),
      "void f(void)\n{\n\tif ((MUTANT(0) ? (!(a || b)) : MUTANT(1) ? (a && b) : (a ||\n\t    b)))\n"
      "\t\t{ if (MUTANT(2)) {  } else g(); }\n\telse\n\t\treturn;\n}\n");
  EXPECT_EQ(planted("b.c", source, all), source);
  EXPECT_EQ(draw(all, 2, 7).size(), 2);
}

}  // namespace
}  // namespace vpmu::mutants
