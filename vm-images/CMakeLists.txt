add_executable(lab-init lab-host/init.cpp lab-host/extras.cpp lab-host/libvirt_probe.cpp)
set_target_properties(lab-init PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${VPMU_LIBEXEC})
target_link_libraries(lab-init PRIVATE vpmu_base PkgConfig::archive)
target_precompile_headers(lab-init REUSE_FROM vpmu_headers_optimized)

# The build of the emulator wants these files side by side.
file(GLOB_RECURSE hooks CONFIGURE_DEPENDS lab-emulator/*)
foreach(file IN LISTS hooks)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${VPMU_LIBEXEC}/lab-emulator/${name} COPYONLY)
endforeach()
foreach(name added minimal every-area modules)
  configure_file(kernel/${name}.config ${VPMU_LIBEXEC}/${name}.config COPYONLY)
endforeach()
