flagcost_preloaded_library(flagcost-repeats repeats.cpp)
add_dependencies(flagcost-shim flagcost-repeats)
