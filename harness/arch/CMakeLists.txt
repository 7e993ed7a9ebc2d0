# The emulator calls the PMU model for every block that it polls, so the model's speed is the lab's.
# The model and the code that it calls are therefore a library of their own, which gets -O2 in every
# build. An option on single files would take them out of the unity build. The library has no
# precompiled header, since the shared one is built with other options.
file(GLOB model_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} x86/pmu/*.cpp x86/model/*.cpp)
set(model_sources ${model_files})
list(FILTER model_sources EXCLUDE REGEX "(_test|/plugin)\\.cpp$")
list(TRANSFORM model_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(vpmu_x86_model STATIC)
vpmu_add_in_batches(vpmu_x86_model ${model_sources})
target_compile_options(vpmu_x86_model PRIVATE -O2)
target_link_libraries(vpmu_x86_model PUBLIC vpmu_host_options)

# This library has all other sources below this folder. It also adds the model's unit tests.
vpmu_library(arch USES vpmu_results vpmu_x86_model EXCEPT ${model_files})

# The emulator loads the PMU model from this plug-in.
add_library(pmu-model MODULE x86/model/plugin.cpp)
set_target_properties(pmu-model PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${VPMU_LIBEXEC})
target_link_libraries(pmu-model PRIVATE vpmu_x86_model)
