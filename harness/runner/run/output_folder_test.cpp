// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/output_folder.hpp"

#include "harness/base/testing/support.hpp"
#include "harness/results/json.hpp"

namespace vpmu {
namespace {

TEST(OutputFolders, KeepASecondRunOut) {
  const fs::path out = make_scratch_folder("out");
  const OutputFolder first(out);
  EXPECT_THAT(refusal_of([&] { const OutputFolder second(out); }), HasSubstr("another run"));
}

TEST(OutputFolders, KeepEarlierResultsThroughManyFalseStarts) {
  const std::string earlier = results_to_json({.host = {.target = "kvm"}});
  const fs::path out = file_holding(earlier, results_file_name).parent_path();
  const OutputFolder folder(out);
  for (const char* cause : {"one typo", "another"}) {
    folder.start_afresh();
    folder.note_why_not_begun(cause);
    EXPECT_THAT(load_results(out).warnings, ElementsAre(HasSubstr(cause)));
  }
  EXPECT_EQ(exit_status_of(load_results(out)), ExitStatus::failure);
  EXPECT_EQ(read_file(out / "results.json.previous"), earlier);
}

TEST(OutputFolders, KeepAnEarlierJournalOverOneThatNamesNoHost) {
  for (const char* journal : {"", "{\"jour", "{\"journal\":1}\n{\"boot\":\"b\"}\n{\"ho"}) {
    const std::string earlier = "{\"journal\":1}\n{\"host\":{}}\n";
    const fs::path out = file_holding(earlier, "journal.jsonl").parent_path();
    const OutputFolder folder(out);
    folder.start_afresh();
    write_file(out / "journal.jsonl", journal);
    folder.start_afresh();
    EXPECT_EQ(read_file(out / "journal.jsonl.previous"), earlier);
    EXPECT_FALSE(fs::exists(out / "journal.jsonl"));
  }
}

TEST(OutputFolders, LoseNeitherEditedEvidenceNorTheBaseline) {
  const Results run{.host = {.target = "kvm"},
                    .tests = {{.id = "A.B", .evidence = {{"ours", "1"}, {"edited", "2"}}}}};
  const fs::path out = file_holding(results_to_json(run), results_file_name).parent_path();
  const std::string baseline = results_to_json({.host = {.target = "self"}});
  write_file(out / "results.json.previous", baseline);
  write_file(out / "evidence/A.B/ours", "1");
  write_file(out / "evidence/A.B/edited", "3");
  OutputFolder(out).start_afresh(out / "results.json.previous");
  EXPECT_FALSE(fs::exists(out / "evidence/A.B/ours"));
  EXPECT_EQ(read_file(out / "evidence/A.B/edited"), "3");
  EXPECT_EQ(read_file(out / "results.json.previous.~1~"), baseline);
}

TEST(OutputFolders, HaveBegunIfEitherFileMayHoldResults) {
  const fs::path out = make_scratch_folder("out");
  OutputFolder(out).start_afresh();
  for (const char* journal :
       {"{\"journal\":1}\n{\"host\":{}}\n", "{\"journal\":2}\n", "damaged\n{\"host\":{}}\n"}) {
    write_file(out / "journal.jsonl", journal);
    EXPECT_FALSE(has_not_begun(out)) << journal;
  }
  write_file(out / "journal.jsonl", "");
  EXPECT_TRUE(has_not_begun(out));
  write_file(out / results_file_name, results_to_json({.host = {.target = "kvm"}}));
  EXPECT_FALSE(has_not_begun(out));
}

TEST(OutputFolders, SetAsideOnlyAnEarlierRunsOwnSubrun) {
  for (const std::optional<bool> is_later_subrun : {std::optional(true), {false}, {}}) {
    const fs::path out = make_scratch_folder("out");
    const fs::path later = out / "lab-intel" / results_file_name;
    write_file(later, results_to_json(
                          {.host = {.target = "lab-intel"}, .is_later_subrun = is_later_subrun}));
    OutputFolder(out).start_afresh();
    EXPECT_EQ(fs::exists(later), is_later_subrun != true);
    EXPECT_THAT(later_subruns_in(out, load_results(out)), IsEmpty());
  }
}

TEST(OutputFolders, ShowLaterSubrunsAsNotRunUntilTheyHave) {
  const fs::path out = make_scratch_folder("out");
  OutputFolder folder(out);
  folder.start_afresh();
  for (const char* cpu : {"rome", "milan"}) folder.add_subrun(cpu, true);
  const ResultsByFolder runs = folder.load();
  ASSERT_EQ(runs.size(), 3);
  EXPECT_FALSE(runs.at("rome").complete);
  EXPECT_EQ(later_subruns_in(out, runs.at(".")).size(), 2);

  fs::copy(out / "rome", out / "rome.kept");
  folder.start_afresh();
  EXPECT_TRUE(fs::exists(out / "rome.kept" / results_file_name));
  EXPECT_FALSE(fs::exists(out / "rome" / results_file_name));
}

}  // namespace
}  // namespace vpmu
