vpmu_library(base USES PkgConfig::crypto)
