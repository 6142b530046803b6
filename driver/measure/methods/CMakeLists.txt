flagcost_library()
# The header is linted as C, with the workloads. SYSTEM keeps the rules for C++ off it.
target_include_directories(flagcost_methods SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/include)
