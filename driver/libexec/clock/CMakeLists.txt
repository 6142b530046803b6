# It is loaded into measured programs, so it uses the C library alone, and no sanitizer.
add_library(flagcost-clock MODULE clock.cpp)
target_include_directories(flagcost-clock PRIVATE ${PROJECT_SOURCE_DIR}/driver)
target_compile_options(flagcost-clock PRIVATE -O2 -fno-exceptions -fno-sanitize=all
                                              -U_GLIBCXX_ASSERTIONS)
target_link_options(flagcost-clock PRIVATE -fno-sanitize=all -Wl,--as-needed)
set_target_properties(flagcost-clock PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FLAGCOST_HELPER_DIR})
install(TARGETS flagcost-clock LIBRARY DESTINATION ${FLAGCOST_HELPER_DIR})
add_dependencies(flagcost_methods flagcost-clock)
