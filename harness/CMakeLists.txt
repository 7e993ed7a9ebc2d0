# The layers, from the bottom to the top. Each one uses only those before it.
foreach(layer base results arch host guest lab runner commands)
  add_subdirectory(${layer})
endforeach()
