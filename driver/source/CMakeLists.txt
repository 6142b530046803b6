flagcost_library(source USES recipe support)
