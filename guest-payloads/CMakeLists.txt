add_executable(agent agent/boot.S agent/channel.cpp agent/console.cpp agent/cpu.cpp agent/main.cpp
                     agent/nested.cpp agent/runner.cpp)
set_target_properties(agent PROPERTIES SUFFIX .elf RUNTIME_OUTPUT_DIRECTORY ${VPMU_LIBEXEC}
                                       POSITION_INDEPENDENT_CODE OFF
                                       LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent/agent.ld)
target_compile_options(agent PRIVATE -O2 -g -ffreestanding -fno-pie -fno-exceptions
  -fno-stack-protector -fcf-protection=none -mno-red-zone -mgeneral-regs-only)
target_link_options(agent PRIVATE -nostdlib -static -no-pie LINKER:--build-id=none
  LINKER:--no-warn-rwx-segments LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/agent/agent.ld)

# The Linux agent is static, so that the Linux guest's image needs no other file.
add_executable(linux-agent linux-agent/init.cpp)
set_target_properties(linux-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${VPMU_LIBEXEC})
vpmu_link_statically(linux-agent)
target_link_options(linux-agent PRIVATE -static)
