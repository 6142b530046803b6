flagcost_helper(flagcost-tracer main.cpp file_calls.cpp hang_watch.cpp incident_watch.cpp read_watch.cpp
                recorder.cpp rings.cpp stopped_process.cpp)
target_link_libraries(flagcost-tracer PRIVATE flagcost_support PkgConfig::dw PkgConfig::seccomp)
target_link_options(flagcost-tracer PRIVATE -Wl,--as-needed)
