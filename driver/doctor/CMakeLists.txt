flagcost_library(doctor USES builder report study support)
