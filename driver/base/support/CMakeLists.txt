flagcost_library(Boost::headers nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::pcre2
                 PkgConfig::utf8proc)
target_link_libraries(flagcost_support PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(flagcost_support PRIVATE
  FLAGCOST_VERSION="${PROJECT_VERSION}"
  FLAGCOST_HELPER_DIR="${FLAGCOST_HELPER_DIR}"
  FLAGCOST_DATA_DIR="${FLAGCOST_DATA_DIR}")
# The shim starts once for every compiler call and must load quickly. These files are compiled apart
# from the rest, so that it links neither them nor the libraries that they need.
set_source_files_properties(file_watch.cpp incident.cpp pattern.cpp process.cpp progress.cpp
                            terminal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(flagcost_support flagcost-launcher)
