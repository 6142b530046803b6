flagcost_library()
