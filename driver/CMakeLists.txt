# The folders, lowest first. A folder may include only itself and those before it.
set(folders
  base/support base/model base/host base/recipe
  audit/binary audit/inventory audit/mitigations audit/diff audit/policy
  build/source build/shim build/builder build/libraries
  measure/suites measure/run measure/verify measure/breakage measure/stats measure/methods
  results/store results/compare
  study/plan study/explain study/blame study/steps study/search study/slurm
  output/document output/studies output/tests output/audits
  cli/doctor cli/init cli/commands
  libexec)

# These do the work on large inputs, or run while something is measured.
set(hot_folders support model binary inventory mitigations diff policy shim stats methods compare
                document audits)

set(common_headers <fmt/core.h> <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory>
                   <numeric> <optional> <ranges> <set> <span> <sstream>)
set(common_headers ${common_headers} PARENT_SCOPE)

# The other folders mostly wait for child processes. With -O1 and headers that the first of them has
# compiled, they build a third faster. gcc can crash on headers that were compiled at another level.
function(flagcost_compile_quickly_if_cold target)
  if(name IN_LIST hot_folders)
    return()
  endif()
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  if(target STREQUAL flagcost_host)
    target_precompile_headers(${target} PRIVATE ${common_headers})
  else()
    target_precompile_headers(${target} REUSE_FROM flagcost_host)
  endif()
endfunction()

# Makes the current folder a library, which links the folder before it. The arguments are the
# third-party libraries that it needs.
function(flagcost_library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  add_library(flagcost_${name} STATIC ${sources})
  set_target_properties(flagcost_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(flagcost_${name} PUBLIC ${PROJECT_SOURCE_DIR}/driver)
  target_link_libraries(flagcost_${name} PUBLIC ${lower_library} PRIVATE ${ARGN})
  flagcost_compile_quickly_if_cold(flagcost_${name})
endfunction()

# A small program that flagcost starts and users do not.
function(flagcost_helper name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/driver)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FLAGCOST_HELPER_DIR})
  install(TARGETS ${name} RUNTIME DESTINATION ${FLAGCOST_HELPER_DIR})
endfunction()

foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  add_subdirectory(${folder})
  set(lower_library flagcost_${name})
endforeach()

# The audit's loops run for every instruction of a file, and -O3 saves an eighth of their time. It
# also makes gcc 12 see an overflow in fmt that is none.
foreach(library flagcost_binary flagcost_mitigations)
  target_compile_options(${library} PRIVATE
    "$<$<CONFIG:Release>:-O3;-Wno-unknown-warning-option;-Wno-stringop-overflow>")
endforeach()

add_custom_target(check_includes
  COMMAND ${CMAKE_COMMAND} -DDRIVER=${CMAKE_CURRENT_SOURCE_DIR} "-DFOLDERS=${folders}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake
  VERBATIM)
add_dependencies(flagcost check_includes)
