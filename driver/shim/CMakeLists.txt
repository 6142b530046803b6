flagcost_library(shim USES support PRIVATE nlohmann_json::nlohmann_json)
# Only the builder calls these. Apart from the rest, they stay out of the executable.
set_source_files_properties(setup.cpp compile_commands.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

flagcost_helper(flagcost-shim main.cpp)
target_link_libraries(flagcost-shim PRIVATE flagcost_shim)
target_link_options(flagcost-shim PRIVATE -Wl,--as-needed)
