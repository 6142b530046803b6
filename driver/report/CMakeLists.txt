flagcost_library(report USES stats store support PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
add_subdirectory(page)
