# The probe is static and Debian has no static fmt, so the probe compiles what it needs of the
# libraries again, with fmt as headers.
set(harness ${PROJECT_SOURCE_DIR}/harness)
file(GLOB sources CONFIGURE_DEPENDS ${harness}/host/probe/*.cpp ${harness}/arch/x86/pmu/*.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
add_executable(vpmucheck-probe main.cpp ${sources} ${harness}/base/files.cpp ${harness}/base/text.cpp)
target_link_libraries(vpmucheck-probe PRIVATE $<TARGET_FILE:vpmu_host> fmt::fmt-header-only nlohmann_json::nlohmann_json)
add_dependencies(vpmucheck-probe vpmu_host)
target_compile_definitions(vpmucheck-probe PRIVATE VPMU_VERSION="${PROJECT_VERSION}")
target_compile_options(vpmucheck-probe PRIVATE -O0)
target_link_options(vpmucheck-probe PRIVATE -static-pie -s)
