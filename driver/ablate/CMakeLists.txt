flagcost_library(ablate USES report store study support)
