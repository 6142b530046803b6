flagcost_library(report USES stats store support PRIVATE nlohmann_json::nlohmann_json)
add_subdirectory(page)
