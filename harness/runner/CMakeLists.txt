vpmu_library(runner USES vpmu_lab GTest::gmock)
