add_executable(agent agent/boot.S agent/channel.cpp agent/console.cpp agent/cpu.cpp agent/main.cpp
                     agent/nested.cpp agent/runner.cpp)
set_target_properties(agent PROPERTIES SUFFIX .elf RUNTIME_OUTPUT_DIRECTORY ${VPMU_LIBEXEC}
                                       POSITION_INDEPENDENT_CODE OFF
                                       LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent/agent.ld)
target_compile_options(agent PRIVATE -O2 -g -ffreestanding -fno-pie -fno-exceptions
  -fno-stack-protector -fcf-protection=none -mno-red-zone -mgeneral-regs-only)
target_link_options(agent PRIVATE -nostdlib -static -no-pie LINKER:--build-id=none
  LINKER:--no-warn-rwx-segments LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/agent/agent.ld)

# Static, so that it is all that the Linux guest's image needs.
add_executable(linux-agent linux-agent/init.cpp)
set_target_properties(linux-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${VPMU_LIBEXEC})
target_link_libraries(linux-agent PRIVATE $<TARGET_FILE:vpmu_host>)
add_dependencies(linux-agent vpmu_host)
target_link_options(linux-agent PRIVATE -static -s)
