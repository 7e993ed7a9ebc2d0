// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/own_tests.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu {
namespace {

TEST(OwnTests, EachReproducerOfAFolderIsATest) {
  const fs::path folder =
      file_holding("\xef\xbb\xbf# Counts\r\n# nothing.\r\n\r\nLOOP 1\r\n", "my test.TXT")
          .parent_path();
  for (const char* other : {"README.md", ".hidden.txt", "fix.patch"})
    write_file(folder / other, "no reproducer");
  write_file(folder / "restored.txt", "intel save-and-restore 0\nloop 1");
  const auto tests =
      select_tests(catalogue_with(load_own_tests({folder, folder})), {Area::msr}, {own_topic});
  ASSERT_EQ(tests.size(), 2);
  EXPECT_EQ(tests[0].id(), "Own.my-test");
  EXPECT_EQ(tests[0].summary, "Counts nothing.");
  EXPECT_EQ(tests[0].source, folder / "my test.TXT");
  EXPECT_TRUE(tests[1].machine.direct);
}

TEST(OwnTests, AMistakeNamesItsFile) {
  const auto refusal_for = [](const std::vector<fs::path>& folders) {
    return refusal_of([&] { load_own_tests(folders); });
  };
  const auto folder_with = [](const char* text, const char* name) {
    return file_holding(text, name).parent_path();
  };
  EXPECT_THAT(refusal_for({folder_with("loop 1\nlop 2", "a.txt")}), HasSubstr("a.txt:2: 'lop'"));
  EXPECT_THAT(refusal_for({folder_with("loop 1", "a b.txt"), folder_with("loop 2", "a-b.txt")}),
              HasSubstr("both be Own.a-b"));
  EXPECT_THAT(refusal_for({folder_with("loop 1", "a.md")}), HasSubstr("no file ends in .txt"));
  EXPECT_THAT(refusal_for({file_holding("loop 1", "a.txt")}), HasSubstr("takes a folder"));
}

}  // namespace
}  // namespace vpmu
