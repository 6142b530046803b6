flagcost_library(SQLiteCpp nlohmann_json::nlohmann_json)
