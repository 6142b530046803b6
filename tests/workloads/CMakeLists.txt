# Users build the workloads with their Makefiles. These targets put the same files under the
# project's warnings and clang-tidy, and let the tests call them.
set(root ${PROJECT_SOURCE_DIR}/workloads)
file(GLOB sources CONFIGURE_DEPENDS ${root}/*/*.c)
file(GLOB mains CONFIGURE_DEPENDS ${root}/*/main.c)
list(REMOVE_ITEM sources ${mains})

add_library(workload_code STATIC ${sources})
target_include_directories(workload_code PUBLIC ${root})
target_compile_definitions(workload_code PUBLIC $<$<COMPILE_LANGUAGE:C>:_POSIX_C_SOURCE=200809L>)

add_library(workload_mains OBJECT ${mains})
target_link_libraries(workload_mains PRIVATE workload_code)

# The files reuse static names, so they cannot be compiled as one unit.
set_target_properties(workload_code workload_mains PROPERTIES
  C_STANDARD 11 C_EXTENSIONS OFF UNITY_BUILD OFF)
