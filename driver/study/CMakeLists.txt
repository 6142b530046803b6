flagcost_library(study USES audit builder measure recipe source store support)
