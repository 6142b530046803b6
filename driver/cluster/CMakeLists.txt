flagcost_library(cluster USES store study support PRIVATE nlohmann_json::nlohmann_json)
