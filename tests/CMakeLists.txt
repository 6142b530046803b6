find_package(Catch2 CONFIG REQUIRED)

# The tests spend their time in child processes, so optimising them only slows the build.
add_compile_options(-O0)

file(GLOB helper_sources CONFIGURE_DEPENDS helpers/*.cpp)
add_library(test_helpers STATIC ${helper_sources})
target_include_directories(test_helpers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_property(SOURCE helpers/helpers.cpp PROPERTY COMPILE_DEFINITIONS
  FLAGCOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FLAGCOST_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_precompile_headers(test_helpers PRIVATE ${common_headers} <random> <nlohmann/json.hpp>
                                               helpers/catch.hpp)
target_link_libraries(test_helpers PUBLIC flagcost_support Catch2::Catch2WithMain
                                          nlohmann_json::nlohmann_json)

include(Catch)

# One test program per folder. Each of its cases is a CTest test, labelled with the name of its file.
# Tests that need a core to themselves are tagged [alone], and no other test runs beside them.
function(flagcost_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  set_target_properties(test_${folder} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test_${folder} PRIVATE test_helpers ${ARGN})
  target_precompile_headers(test_${folder} REUSE_FROM test_helpers)
  list(FILTER sources INCLUDE REGEX "_test[.]cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM file)
    set(common TEST_PREFIX ${folder}: PROPERTIES LABELS ${folder}/${file} TIMEOUT 600
               SKIP_REGULAR_EXPRESSION "  skipped: ")
    catch_discover_tests(test_${folder} TEST_SPEC "[#${file}]~[.]~[alone]" --filenames-as-tags ${common})
    file(STRINGS ${source} alone REGEX "\"\\[alone]\"")
    if(alone)
      catch_discover_tests(test_${folder} TEST_SPEC "[#${file}][alone]" --filenames-as-tags ${common}
                           RUN_SERIAL ON)
    endif()
  endforeach()
endfunction()

flagcost_tests(binary flagcost_binary)
flagcost_tests(audit flagcost_audits)
add_dependencies(test_audit flagcost)
flagcost_tests(shim flagcost_shim)
add_dependencies(test_shim flagcost-shim)
flagcost_tests(support)
flagcost_tests(host flagcost_host)
add_subdirectory(workloads)
flagcost_tests(workloads workload_code)
flagcost_tests(program flagcost_store flagcost_host SQLiteCpp)
add_dependencies(test_program flagcost flagcost-launcher flagcost-shim flagcost-tracer flagcost-constructs
                 flagcost-clock flagcost-variables)
flagcost_tests(stats flagcost_stats)
flagcost_tests(recipe flagcost_mitigations)
flagcost_tests(source flagcost_source)
flagcost_tests(store flagcost_store SQLiteCpp)
flagcost_tests(build flagcost_builder)
add_dependencies(test_build flagcost-shim flagcost-launcher flagcost-tracer)
flagcost_tests(run flagcost_breakage)
add_dependencies(test_run flagcost-launcher)
flagcost_tests(measure flagcost_methods)
flagcost_tests(study flagcost_search)
flagcost_tests(cluster flagcost_slurm)
flagcost_tests(explain flagcost_explain)
flagcost_tests(report flagcost_studies pugixml::pugixml)
