// The causes that the lab cannot stage. ci/selftest/system has the rest.
#include "harness/doctor/doctor.hpp"

#include "harness/testing/real_cpus.hpp"

namespace vpmu::doctor {
namespace {

struct Doctor : testing::Test {
  Symptoms symptoms{.facts = {.pmu = {.general_counters = 4}, .kernel_drives_pmu = true},
                    .perf = {.may_watch_cpus = true},
                    .branches_counted = 100,
                    .counters_left = 4,
                    .may_read_log = true};

  [[nodiscard]] std::string advice() const { return to_text(symptoms, diagnose(symptoms)); }
};

TEST_F(Doctor, FindsNothingOnAFitHost) { EXPECT_THAT(diagnose(symptoms), IsEmpty()); }

TEST_F(Doctor, BlamesAHybridCpuAndNotTheParameterThatFollowsFromIt) {
  symptoms.facts.cpu.hybrid = true;
  symptoms.facts.kernel_drives_pmu = false;
  symptoms.facts.kvm_parameters["enable_pmu"] = "N";
  EXPECT_THAT(advice(),
              AllOf(HasSubstr("problem: the CPU is hybrid"), Not(HasSubstr("enable_pmu"))));
}

TEST_F(Doctor, JudgesEveryRealCpu) {
  for (const auto& [name, cpuid] : real_cpus()) {
    SCOPED_TRACE(name);
    host::Facts& facts = symptoms.facts;
    facts = {.cpu = identify_cpu(cpuid), .pmu = enumerate_pmu(cpuid)};
    symptoms.counters_left = facts.pmu.general_counters;
    // Linux has a driver for each type of a hybrid's cores, and none for this Centaur.
    const bool is_hybrid = name == "alder-lake" || name == "arrow-lake";
    facts.kernel_drives_pmu = !is_hybrid && name != "centaur-cns";
    if (facts.kernel_drives_pmu) {
      EXPECT_THAT(advice(), HasSubstr("Nothing keeps guests from a PMU: " + describe(facts.pmu)));
      EXPECT_EQ(host::why_guests_get_no_pmu(facts), std::nullopt);
    } else {
      const char* cause = is_hybrid ? "hybrid" : "kernel found no PMU";
      EXPECT_THAT(advice(), AllOf(HasSubstr(cause), HasSubstr("no working PMU")));
      EXPECT_THAT(host::why_guests_get_no_pmu(facts).value_or(""), HasSubstr(cause));
    }
  }
}

TEST_F(Doctor, NoticesAPmuThatCountsNothing) {
  symptoms.branches_counted = 0;
  EXPECT_THAT(advice(), AllOf(HasSubstr("counts nothing"), HasSubstr("no working PMU")));
}

TEST_F(Doctor, SaysWhatAMissingGuestKernelCosts) {
  symptoms.guest_kernel_obstacle = "cannot read it";
  EXPECT_THAT(advice(),
              AllOf(HasSubstr("warning: there is no kernel"), HasSubstr("--guest-kernel")));
}

}  // namespace
}  // namespace vpmu::doctor
