flagcost_helper(flagcost-shim main.cpp rustc.cpp ../lookups/lookups.cpp)
set_source_files_properties(../lookups/lookups.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(flagcost-shim PRIVATE flagcost_shim)
target_link_options(flagcost-shim PRIVATE -Wl,--as-needed)
