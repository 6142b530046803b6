flagcost_library(nlohmann_json::nlohmann_json)
# Only flagcost itself calls these. Compiled apart from the rest, they stay out of the shim.
set_source_files_properties(compile_commands.cpp setup.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
