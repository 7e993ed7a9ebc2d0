# In the order in which they run, which is chosen so that few guests need booting.
add_library(vpmu_suites OBJECT
  msr/new_vcpu.cpp msr/enumeration.cpp msr/registers.cpp msr/amd_registers.cpp
  msr/intel_registers.cpp msr/counting.cpp msr/cycles.cpp msr/filters.cpp
  msr/fixed_counters.cpp msr/rdpmc.cpp msr/global_control.cpp msr/global_status.cpp
  msr/overflow.cpp msr/pmi_delivery.cpp msr/running_counter.cpp msr/orders.cpp
  msr/emulated_instructions.cpp msr/branch_records.cpp msr/pebs.cpp
  crossed/values.cpp crossed/control_bits.cpp crossed/pebs_records.cpp crossed/lbr_records.cpp
  lifecycle/scheduling.cpp lifecycle/reset.cpp lifecycle/transitions.cpp lifecycle/isolation.cpp
  lifecycle/cpu_models.cpp lifecycle/no_pmu.cpp lifecycle/host.cpp
  api/event_filter.cpp api/filter_entries.cpp api/disabled_pmu.cpp api/shapes.cpp
  api/perf_capabilities.cpp api/host_access.cpp api/nested_svm.cpp api/vmware_clocks.cpp
  api/shrunken.cpp
  perf/attrs.cpp perf/precision.cpp perf/counts.cpp perf/checkup.cpp perf/guest_and_host.cpp
  perf/mediated.cpp
  survival/survival.cpp survival/sampling.cpp
  tool/modifiers.cpp tool/recording.cpp
  exits/counts.cpp exits/tracepoints.cpp exits/costs.cpp exits/accesses.cpp)
target_link_libraries(vpmu_suites PUBLIC vpmu_runner)
# Optimizing them would double the build time, and the guest does their work.
vpmu_compile_as_tests(vpmu_suites)
# Small batches, so that an edit to one file rebuilds in seconds.
set_target_properties(vpmu_suites PROPERTIES UNITY_BUILD_BATCH_SIZE 6)
# Of each template, such as std::string, the linker keeps the first copy, so an optimized one leads.
add_executable(vpmucheck $<TARGET_OBJECTS:vpmu_results> $<TARGET_OBJECTS:vpmu_reports> $<TARGET_OBJECTS:vpmu_suites>)
target_link_libraries(vpmucheck PRIVATE vpmu_commands)
target_sources(unit-tests PRIVATE catalogue_test.cpp known_issues_test.cpp real_cpus_test.cpp)
if(VPMU_SANITIZE)
  # The agents and the emulator's model cannot be sanitized, so it takes those of the usual build.
  set_target_properties(vpmucheck PROPERTIES OUTPUT_NAME vpmucheck-sanitized
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/..)
endif()
target_link_libraries(unit-tests PRIVATE vpmu_suites)
configure_file(known-issues.toml ${VPMU_LIBEXEC}/known-issues.toml COPYONLY)

# The exit status alone decides. gtest_discover_tests would call a failure skipped if its
# output happened to hold GoogleTest's marker for a skip.
set(VPMU_TARGET auto CACHE STRING "The target of the tests labelled conformance")
foreach(area msr lifecycle api perf survival tool exits)
  add_test(NAME conformance.${area} COMMAND vpmucheck run --target ${VPMU_TARGET} --area ${area}
                                            --out ${PROJECT_BINARY_DIR}/results/${area})
  set_tests_properties(conformance.${area} PROPERTIES
    LABELS conformance SKIP_RETURN_CODE 77 RESOURCE_LOCK pmu TIMEOUT 3600)
endforeach()
