flagcost_library(audit_report USES audit support PRIVATE nlohmann_json::nlohmann_json)
