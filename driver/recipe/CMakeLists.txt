flagcost_library(recipe USES support PRIVATE tomlplusplus::tomlplusplus)
