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
target_link_libraries(system-tests PRIVATE vpmu_testing vpmu_explore vpmu_guest vpmu_lab vpmu_host vpmu_reports)
add_library(setenv-guard MODULE EXCLUDE_FROM_ALL selftest/system/setenv_guard.cpp)
add_library(event-filter MODULE EXCLUDE_FROM_ALL selftest/system/event_filter.cpp)
set_target_properties(setenv-guard event-filter PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(without-perf EXCLUDE_FROM_ALL selftest/system/without_perf.cpp)
add_dependencies(system-tests vpmucheck vpmucheck-probe misbehaving-tests setenv-guard event-filter
  without-perf manual-example)
target_compile_options(misbehaving-tests PRIVATE -O0)
target_compile_options(system-tests PRIVATE -O0)
set_target_properties(system-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 8)

include(selftest/system/tests.cmake)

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
