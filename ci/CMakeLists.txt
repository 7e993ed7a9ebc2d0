# vpmucheck with tests that misbehave on purpose beside the suites.
add_executable(misbehaving-tests EXCLUDE_FROM_ALL
  selftest/system/misbehaving_tests.cpp selftest/release-0.1/suite.cpp)
set_source_files_properties(selftest/release-0.1/suite.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-deprecated-declarations)
target_link_libraries(misbehaving-tests PRIVATE vpmu_suites vpmu_cli)

# The manual's example, as it stands there. It joins the file that the manual names.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../docs/contributing.md)
file(READ ../docs/contributing.md manual)
string(REGEX MATCH "\n    PMU_TEST[^}]*}\n" example "${manual}")
file(CONFIGURE OUTPUT manual_example.cpp @ONLY CONTENT
  "#include \"suites/msr/counting.cpp\"  // NOLINT\nnamespace vpmu {\nnamespace {@example@}\n}\n")
add_library(manual-example OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/manual_example.cpp)
set_target_properties(manual-example PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(manual-example PRIVATE -O0)
target_link_libraries(manual-example PRIVATE vpmu_suite)
if(NOT example)
  message(FATAL_ERROR "docs/contributing.md has lost its example of a test")
endif()

file(GLOB system_tests CONFIGURE_DEPENDS selftest/system/*_test.cpp)
add_executable(system-tests EXCLUDE_FROM_ALL ${system_tests})
target_link_libraries(system-tests PRIVATE vpmu_testing vpmu_guest vpmu_lab vpmu_host vpmu_reports)
add_library(setenv-guard MODULE EXCLUDE_FROM_ALL selftest/system/setenv_guard.cpp)
add_library(event-filter MODULE EXCLUDE_FROM_ALL selftest/system/event_filter.cpp)
set_target_properties(setenv-guard event-filter PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(without-perf EXCLUDE_FROM_ALL selftest/system/without_perf.cpp)
add_dependencies(system-tests vpmucheck vpmucheck-probe misbehaving-tests setenv-guard event-filter
  without-perf manual-example)
target_compile_options(misbehaving-tests PRIVATE -O0)
target_compile_options(system-tests PRIVATE -O0)
set_target_properties(system-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 8)

# The longest first. Each takes one core, so that none idles while a run ends.
set(run_suites vpmucheck run --jobs 1)
set(results ${PROJECT_BINARY_DIR}/results)
set(lists ${CMAKE_CURRENT_SOURCE_DIR}/selftest/system)
add_test(NAME system.Suites COMMAND ${run_suites} --target lab-amd --out ${results}/lab
  --require ${CMAKE_CURRENT_SOURCE_DIR}/required/any-host.txt --must-pass ${lists}/ibs-required.txt)
add_test(NAME system.IntelSuites COMMAND ${run_suites} --target lab-intel --out ${results}/intel
  --filter NewVcpu --filter *Registers --filter FixedCounters --filter Rdpmc --filter Overflow --filter Pebs
  --filter Exits --filter BranchRecords --filter *Precision --filter HostAttrs.Level2PeriodPerTask
  --filter EventFilters --filter Shapes --filter PerfCapabilities --filter HostAccess --filter EachFixedRestored
  --filter LbrRecordsRestored --filter PebsRecordsRestored --filter Survival.RecordCyclesPrecisely --require ${lists}/pebs-required.txt)
add_test(NAME system.MediatedSuites COMMAND ${run_suites} --target lab-amd --mediated --out ${results}/mediated
  --area msr --area lifecycle --area api --area perf --area exits
  --filter Mediated* --filter Exits --filter NewVcpu --filter AmdRegisters --filter GlobalStatus --filter Overflow
  --filter Rdpmc --filter HostAttrs.Level0* --filter HostTakesOver --filter EventFilters
  --filter NestedLevels --require ${lists}/mediated-required.txt)
add_test(NAME system.FaultyKvm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/faulty-kvm write-keeps-old-count)
add_test(NAME system.ExportedSelftests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/selftest/exported-selftests)
set_tests_properties(system.Suites system.IntelSuites system.MediatedSuites system.FaultyKvm system.ExportedSelftests
  PROPERTIES LABELS system TIMEOUT 1800)

function(add_system_test name filter labels)
  add_test(NAME system.${name} COMMAND system-tests --gtest_filter=${filter})
  # GoogleTest passes if a filter matches nothing.
  set_tests_properties(system.${name} PROPERTIES LABELS "${labels}" TIMEOUT 1800
    FAIL_REGULAR_EXPRESSION "Running 0 tests from 0 test suites")
endfunction()

# These boot many lab hosts or whole guests, to try parts of the harness that seldom change.
set(slow Snapshots.* LabHosts.* Survival.* Nightly.* Series.* Tools.* Robustness.* Kernels.* CleanupInTheLab.*
  Probe.NamesEachFaultOfAnAmdGuest Probe.NamesTheSettingThatGivesAnIntelGuestAPmu
  Probe.AdvisesATimerWhereNoInterruptComes Release.ASuiteFile Mediated.IsDetectedAndTheWatchdogIsNamed
  Mediated.ARunFailsIfKvmDidNotTurnItOn Plans.ResultsDescribeTheHostThatRanEachTest Models.Intel Models.WithNoise
  Doctor.ASurveyOfCountersCostsNoMoreSetUpOnMoreCpus Doctor.SaysWhenPerfNeedsAModifierToSeeGuests
  Doctor.DoesNotBlameTheHypervisorForAKernelWithoutItsDriver DirectVmm.DeathsAreToldApartAndTheRunGoesOn)
foreach(filter ${slow})
  string(REPLACE ".*" "" name ${filter})
  add_system_test(${name} ${filter} "system;slow")
endforeach()

list(JOIN slow : slow_filter)
foreach(topic Manual Doctor Models DirectVmm Probe Gate Debugging Plans Install Release Browser Fleet Mediated
              Verdicts Libvirt Features Cleanup Usage)
  add_system_test(${topic} ${topic}.*-${slow_filter} system)
endforeach()

add_test(NAME long.Leaks COMMAND system-tests --gtest_filter=Leaks.*)
# With an arena for each thread, malloc takes megabytes more as they fill, which looks like a leak.
set_tests_properties(long.Leaks PROPERTIES LABELS long TIMEOUT 1800 ENVIRONMENT MALLOC_ARENA_MAX=1)

add_custom_target(benchmarks)
foreach(name domain_start many_exits merge_results)
  string(REPLACE _ - program benchmark-${name})
  add_executable(${program} EXCLUDE_FROM_ALL benchmarks/${name}.cpp)
  target_link_libraries(${program} PRIVATE vpmu_guest vpmu_results vpmu_trace)
  add_dependencies(benchmarks ${program})
endforeach()

vpmu_library(mutants IN selftest/mutants USES vpmu_run EXCEPT selftest/mutants/main.cpp)
set_target_properties(vpmu_mutants PROPERTIES EXCLUDE_FROM_ALL ON)
add_executable(kvm-mutants EXCLUDE_FROM_ALL selftest/mutants/main.cpp)
target_link_libraries(kvm-mutants PRIVATE vpmu_mutants vpmu_suites CLI11::CLI11)
target_compile_options(kvm-mutants PRIVATE -O0)
add_dependencies(system-tests kvm-mutants)

# ci/fuzz-parser links it with libFuzzer. Here it is only compiled and linted.
add_library(fuzz-parser OBJECT EXCLUDE_FROM_ALL selftest/fuzz/fuzz_parser.cpp)
target_link_libraries(fuzz-parser PRIVATE vpmu_reproducer)
add_dependencies(system-tests fuzz-parser)
