# Such a library is loaded into other programs, so it uses the C library alone, and no sanitizer.
function(flagcost_preloaded_library name source)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/driver)
  target_compile_options(${name} PRIVATE -O2 -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE -fno-sanitize=all -Wl,--as-needed)
  set_target_properties(${name} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FLAGCOST_HELPER_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION ${FLAGCOST_HELPER_DIR})
endfunction()

add_subdirectory(clock)
add_subdirectory(constructs)
add_subdirectory(launcher)
add_subdirectory(shim)
add_subdirectory(lookups)
add_subdirectory(tracer)
add_subdirectory(variables)
