vpmu_library(arch USES vpmu_base EXCEPT x86/model/plugin.cpp)

# The emulator loads the PMU model from this plug-in.
add_library(pmu-model MODULE x86/model/plugin.cpp)
set_target_properties(pmu-model PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${VPMU_LIBEXEC})
target_link_libraries(pmu-model PRIVATE vpmu_arch)
