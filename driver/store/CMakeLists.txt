flagcost_library(store USES stats support PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)
