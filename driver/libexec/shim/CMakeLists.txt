flagcost_helper(flagcost-shim main.cpp rustc.cpp)
target_link_libraries(flagcost-shim PRIVATE flagcost_shim)
target_link_options(flagcost-shim PRIVATE -Wl,--as-needed)
