flagcost_library(tomlplusplus::tomlplusplus)
