flagcost_library(recipe USES support PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
