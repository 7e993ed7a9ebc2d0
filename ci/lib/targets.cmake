# Helpers for the CMakeLists.txt files.

# All unit tests are one program. In a unity build, each library's tests are one translation unit.
add_executable(unit-tests EXCLUDE_FROM_ALL)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD_MODE GROUP)
target_compile_options(unit-tests PRIVATE -O0)
target_link_libraries(unit-tests PRIVATE vpmu_testing)
add_test(NAME unit COMMAND unit-tests)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 600)

# What runs on the host. The guest agent and the emulator's plug-in cannot be sanitized.
add_library(vpmu_host_options INTERFACE)
if(VPMU_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(vpmu_host_options INTERFACE -g1 ${sanitizers})
  target_link_options(vpmu_host_options INTERFACE ${sanitizers})
endif()

# The library vpmu_FOLDER from a folder's sources, but for *_test.cpp, which join unit-tests.
function(vpmu_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "IN;USES;EXCEPT")
  if(NOT arg_IN)
    set(arg_IN ${folder})
  endif()
  list(TRANSFORM arg_IN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_IN})
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(REMOVE_ITEM sources ${tests} ${arg_EXCEPT})
  add_library(vpmu_${folder} STATIC ${sources})
  target_link_libraries(vpmu_${folder} PUBLIC vpmu_host_options ${arg_USES})
  if(tests)
    target_sources(unit-tests PRIVATE ${tests})
    set_source_files_properties(${tests} TARGET_DIRECTORY unit-tests PROPERTIES UNITY_GROUP ${folder})
    target_link_libraries(unit-tests PRIVATE vpmu_${folder})
  endif()
endfunction()
