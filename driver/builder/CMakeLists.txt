flagcost_library(builder USES recipe shim source support)
add_dependencies(flagcost_builder flagcost-shim)
