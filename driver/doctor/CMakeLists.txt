flagcost_library(doctor USES report study support)
