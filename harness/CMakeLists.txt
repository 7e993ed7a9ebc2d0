# The layers are listed from the bottom to the top. Each layer uses only the ones before it.
foreach(layer base results arch host guest lab runner commands)
  add_subdirectory(${layer})
endforeach()
