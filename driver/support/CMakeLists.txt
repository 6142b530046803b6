flagcost_library(Boost::headers OpenSSL::Crypto)
target_link_libraries(flagcost_support PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(flagcost_support PRIVATE
  FLAGCOST_VERSION="${PROJECT_VERSION}"
  FLAGCOST_HELPER_DIR="${FLAGCOST_HELPER_DIR}"
  FLAGCOST_DATA_DIR="${FLAGCOST_DATA_DIR}")
# Apart from the rest, so that the shim can link this library without them.
set_source_files_properties(process.cpp pattern.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(flagcost_support flagcost-launcher)
