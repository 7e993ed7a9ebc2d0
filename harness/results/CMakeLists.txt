vpmu_library(results USES vpmu_base tomlplusplus::tomlplusplus)
target_link_libraries(vpmu_results PRIVATE simdjson::simdjson)
