// SPDX-License-Identifier: GPL-2.0-or-later
// These tests stage in the lab what a nightly run on bare metal relies on, such as resuming after a
// crash.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

// The option --noise makes the target `auto` choose the labs on any machine.
TEST(Nightly, BothLabsMakeOneRun) {
  const Words line{built("vpmucheck"), "run",      "--noise",  "1",
                   "--stack",          "debian12", "--filter", "New*.Version1ProfilerCounts"};
  const Finished run(line);
  EXPECT_THAT(run, Exited(0));
  EXPECT_EQ(run.results().count(Status::pass), 1);
  EXPECT_EQ(load_results(run.out / "lab-intel").count(Status::known_fail), 1);
  // Removing the second subrun simulates a host that died between the two subruns.
  fs::remove_all(run.out / "lab-intel");
  const Finished resumed(line + Words{"--resume"}, run.out);
  EXPECT_THAT(resumed, Exited(0));
  EXPECT_THAT(read_file(run.out / "junit.xml"),
              AllOf(HasSubstr("lab-amd"), HasSubstr("lab-intel")));
  EXPECT_THAT(resumed.output, AllOf(HasSubstr("lab-intel ("), Not(HasSubstr("lab-amd ("))));

  const fs::path earlier = make_scratch_folder("earlier");
  fs::copy(run.out, earlier, fs::copy_options::recursive);
  const Words diff{built("vpmucheck"), "diff", earlier, run.out};
  EXPECT_THAT(invoke(diff), Exited(0));
  EXPECT_THAT(Finished(suites_on("model-amd") + Words{"--filter", line.back()}, run.out),
              Exited(0));
  EXPECT_THAT(invoke(diff).output, HasSubstr("lab-intel\nIt no longer ran"));
}

TEST(Nightly, ARunOutlivesItsHost) {
  const fs::path disk = file_holding("");
  output_of({{find_program("mkfs.ext4").value(), disk, "16M"}});
  const Words boot{built("misbehaving-tests"),
                   "lab",
                   "exec",
                   "--disk",
                   disk,
                   source_file("ci/selftest/system/scripts/crash-and-resume")};
  EXPECT_THAT(invoke(boot).output, HasSubstr("the lab host died: panic"));
  const Outcome resumed = invoke(boot);
  EXPECT_THAT(resumed, Exited(1));
  EXPECT_THAT(resumed.output, AllOf(HasSubstr("Resuming after 1 results"),
                                    HasSubstr("HarmsItsHost.ByCrashingIt\n    the host died"),
                                    HasSubstr("(emulated): 2 pass, 1 fail\n")));
}

}  // namespace
}  // namespace vpmu
