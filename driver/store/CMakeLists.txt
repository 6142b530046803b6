flagcost_library(SQLite::SQLite3 nlohmann_json::nlohmann_json)
