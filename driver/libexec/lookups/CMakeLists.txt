flagcost_preloaded_library(flagcost-lookups lookups.cpp)
add_dependencies(flagcost-shim flagcost-lookups)
