flagcost_library(measure USES recipe stats store support)
