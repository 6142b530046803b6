flagcost_library(nlohmann_json::nlohmann_json pugixml::pugixml)
