flagcost_preloaded_library(flagcost-clock clock.cpp)
add_dependencies(flagcost_methods flagcost-clock)
