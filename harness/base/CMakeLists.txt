pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
vpmu_library(base USES PkgConfig::crypto PkgConfig::glib)

# A report over many hosts spends most of its time in the JSON parser, so that file is optimized.
set_source_files_properties(json_value.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
