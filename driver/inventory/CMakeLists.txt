flagcost_library(LibArchive::LibArchive nlohmann_json::nlohmann_json)
