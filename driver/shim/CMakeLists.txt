flagcost_library(nlohmann_json::nlohmann_json)
# Only the builder calls these. Apart from the rest, they stay out of the executable.
set_source_files_properties(setup.cpp compile_commands.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
