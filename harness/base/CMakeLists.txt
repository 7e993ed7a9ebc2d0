pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
vpmu_library(base USES PkgConfig::crypto PkgConfig::glib)
