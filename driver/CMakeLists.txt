# One target per folder. USES is the list of what a folder may include.
function(flagcost_library name)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(flagcost_${name} STATIC ${sources})
  target_include_directories(flagcost_${name} PUBLIC ${PROJECT_SOURCE_DIR}/driver)
  list(TRANSFORM ARG_USES PREPEND flagcost_)
  target_link_libraries(flagcost_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# A small program that flagcost starts and users do not.
function(flagcost_helper name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/driver)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FLAGCOST_HELPER_DIR})
  install(TARGETS ${name} RUNTIME DESTINATION ${FLAGCOST_HELPER_DIR})
endfunction()

add_subdirectory(audit)
add_subdirectory(audit_report)
add_subdirectory(launcher)
add_subdirectory(shim)
add_subdirectory(support)
add_subdirectory(stats)
add_subdirectory(recipe)
add_subdirectory(store)
