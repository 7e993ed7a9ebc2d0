vpmu_library(base USES fmt::fmt PkgConfig::crypto)
vpmu_library(pmu USES fmt::fmt)
vpmu_library(model USES vpmu_pmu EXCEPT model/plugin.cpp)
vpmu_library(program USES vpmu_base vpmu_pmu)
vpmu_library(perf)
vpmu_library(probe USES vpmu_base vpmu_perf vpmu_pmu nlohmann_json::nlohmann_json EXCEPT probe/main.cpp)
vpmu_library(kvm USES vpmu_base vpmu_pmu)
vpmu_library(host USES vpmu_kvm vpmu_perf)
vpmu_library(tool USES vpmu_base vpmu_perf)
vpmu_library(trace USES vpmu_host vpmu_program PkgConfig::tracefs)
vpmu_library(vm IN vm vm/* USES vpmu_host nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::virt)
vpmu_library(guest USES vpmu_program vpmu_perf vpmu_vm)
vpmu_library(results USES vpmu_base nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_link_libraries(vpmu_results PRIVATE simdjson::simdjson)
vpmu_library(anonymity USES vpmu_results vpmu_vm)
vpmu_library(reproducer USES vpmu_base vpmu_model vpmu_program)
vpmu_library(suite USES vpmu_reproducer vpmu_guest vpmu_results GTest::gmock)
vpmu_library(explore USES vpmu_suite)
vpmu_library(sysroot USES vpmu_host vpmu_results pugixml::pugixml PkgConfig::archive PkgConfig::kmod)
vpmu_library(lab USES vpmu_sysroot vpmu_vm vpmu_model)
vpmu_library(plan USES vpmu_explore vpmu_lab vpmu_tool)
vpmu_library(export USES vpmu_reproducer)
vpmu_library(run USES vpmu_plan vpmu_probe vpmu_trace)
vpmu_library(kbuild USES vpmu_host)
vpmu_library(bisect USES vpmu_kbuild vpmu_run)
vpmu_library(compare USES vpmu_kbuild vpmu_run)
vpmu_library(doctor USES vpmu_probe vpmu_sysroot vpmu_tool vpmu_trace vpmu_vm)
vpmu_library(bug_report USES vpmu_anonymity vpmu_doctor)
vpmu_library(cli USES vpmu_bisect vpmu_bug_report vpmu_compare vpmu_doctor vpmu_export vpmu_reports CLI11::CLI11)
target_compile_definitions(vpmu_cli PRIVATE VPMU_VERSION="${PROJECT_VERSION}")
# The Linux agent is static, and so cannot be sanitized.
if(NOT VPMU_SANITIZE)
  add_dependencies(vpmu_cli linux-agent)
endif()
# In a file, so that a new commit compiles nothing.
add_custom_target(revision ALL
  COMMAND sh -c "git describe --always --dirty >'${VPMU_LIBEXEC}/revision' 2>/dev/null || echo unknown >'${VPMU_LIBEXEC}/revision'"
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Noting the revision" VERBATIM)
add_dependencies(vpmu_guest agent)
add_dependencies(vpmu_lab lab-init pmu-model)

# Debian has no static fmt, so the probe compiles what it needs of the other libraries itself.
get_target_property(probe_sources vpmu_probe SOURCES)
add_executable(vpmucheck-probe probe/main.cpp ${probe_sources} base/files.cpp
  base/text.cpp pmu/capabilities.cpp pmu/cpuid.cpp pmu/registers.cpp pmu/selector.cpp)
target_link_libraries(vpmucheck-probe PRIVATE vpmu_perf fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_definitions(vpmucheck-probe PRIVATE VPMU_VERSION="${PROJECT_VERSION}")
target_compile_options(vpmucheck-probe PRIVATE -O0)
target_link_options(vpmucheck-probe PRIVATE -static-pie -s)

pkg_get_variable(libvirt_prefix libvirt prefix)
pkg_get_variable(libvirt_libdir libvirt libdir)
target_compile_definitions(vpmu_sysroot PRIVATE VPMU_LIBVIRT_PREFIX="${libvirt_prefix}"
                                                VPMU_LIBVIRT_LIBDIR="${libvirt_libdir}")

# libvirt must find our look-ups of its account before the C library's (vm/libvirt/missing_account.cpp).
target_link_options(vpmu_vm INTERFACE LINKER:--undefined=getpwnam_r
  LINKER:--export-dynamic-symbol=getpwnam_r LINKER:--export-dynamic-symbol=getgrnam_r)

# Large reports spend their time parsing JSON, and looking through its text for private fields.
foreach(library vpmu_results vpmu_anonymity)
  target_compile_options(${library} PRIVATE $<$<NOT:$<BOOL:${VPMU_SANITIZE}>>:-O2>)
endforeach()

# The emulator calls the model on every PMU access, so its speed is the lab's.
target_compile_options(vpmu_model PRIVATE -O2 -fno-semantic-interposition)
target_compile_options(vpmu_pmu PRIVATE -O2 -fno-semantic-interposition)
add_library(pmu-model MODULE model/plugin.cpp)
set_target_properties(pmu-model PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${VPMU_LIBEXEC})
target_link_libraries(pmu-model PRIVATE vpmu_model)

add_library(vpmu_testing STATIC EXCLUDE_FROM_ALL testing/main.cpp)
target_link_libraries(vpmu_testing PUBLIC vpmu_vm GTest::gmock)
target_compile_definitions(vpmu_testing PUBLIC VPMU_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Only the tests need it, so the suites build without.
target_link_libraries(unit-tests PRIVATE rapidcheck)
