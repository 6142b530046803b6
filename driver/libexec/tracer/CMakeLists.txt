flagcost_helper(flagcost-tracer main.cpp file_calls.cpp read_watch.cpp recorder.cpp rings.cpp)
target_link_libraries(flagcost-tracer PRIVATE flagcost_support PkgConfig::seccomp)
target_link_options(flagcost-tracer PRIVATE -Wl,--as-needed)
