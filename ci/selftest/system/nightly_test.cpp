// What a nightly run on bare metal relies on, staged in the lab.
#include "ci/selftest/system/driver.hpp"
#include "harness/lab/options.hpp"

namespace vpmu {
namespace {

TEST(Nightly, TheDoctorNamesEachCauseWithItsRemedy) {
  const fs::path kernel =
      sysroot::Kernel::find(sysroot::kernel_of_stack(lab::stack_of({})), {}).image;
  const Outcome run =
      invoke(lab_exec({"--file", "/usr/bin/perf", "--file", kernel,
                       source_file("ci/selftest/system/misconfigured-host"), kernel}));
  EXPECT_THAT(run.output,
              testing::ContainsRegex("== healthy\n[^\n]*\nNothing keeps[^\n]*\nexit status 0"));
  for (const char* words :
       {"cannot use /dev/kvm (Permission denied)\n  remedy: join the kvm group",
        "warning: there is no kernel for the Linux guest", "kernel.perf_event_paranoid=0",
        "kernel.dmesg_restrict=0", "exits cannot be traced", "the NMI watchdog holds a counter",
        "leave guests 0 of 6 counters\n  remedy: stop perf (pid", "there is no /dev/kvm",
        "Debian: linux-perf", "problem: KVM runs with enable_pmu=N"}) {
    EXPECT_THAT(run.output, HasSubstr(words));
  }
}

TEST(Nightly, TheDoctorBlamesAHypervisorThatHidesThePmu) {
  const Outcome run = invoke(
      lab_exec({"--append", "initcall_blacklist=init_hw_perf_events", "vpmucheck", "doctor"}));
  EXPECT_THAT(run, Exited(1));
  EXPECT_THAT(run.output, HasSubstr("its hypervisor hides the PMU"));
}

TEST(Nightly, ASurveyOfCountersCostsNoMoreSetUpOnMoreCpus) {
  const Outcome run = invoke(lab_exec(
      {"--vendor", "intel", "--cpus", "4", source_file("ci/selftest/system/survey-of-counters")}));
  EXPECT_THAT(run.output, testing::ContainsRegex("[1-9] times on one CPU, and 0 more on four"));
}

// --noise makes `auto` take the labs on any machine.
TEST(Nightly, BothLabsMakeOneRun) {
  const Words line{built("vpmucheck"), "run",      "--noise",  "1",
                   "--stack",          "debian12", "--filter", "New*.Version1ProfilerCounts"};
  const Finished run(line);
  EXPECT_THAT(run, Exited(0));
  EXPECT_EQ(run.results().count(Status::pass), 1);
  EXPECT_EQ(load_results(run.out / "lab-intel").count(Status::known_fail), 1);
  // As if the host had died between the two.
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
                   source_file("ci/selftest/system/crash-and-resume")};
  EXPECT_THAT(invoke(boot).output, HasSubstr("the lab host died: panic"));
  const Outcome resumed = invoke(boot);
  EXPECT_THAT(resumed, Exited(1));
  EXPECT_THAT(resumed.output, AllOf(HasSubstr("Resuming after 1 results"),
                                    HasSubstr("HarmsItsHost.ByCrashingIt\n    the host died"),
                                    HasSubstr("(emulated): 2 pass, 1 fail\n")));
}

}  // namespace
}  // namespace vpmu
