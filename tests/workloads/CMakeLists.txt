# Users build the workloads with their Makefiles. These targets put the same files under the
# project's warnings and clang-tidy, and let the tests call them.
set(root ${PROJECT_SOURCE_DIR}/workloads)
file(GLOB sources CONFIGURE_DEPENDS ${root}/*/*.c)
file(GLOB mains CONFIGURE_DEPENDS ${root}/*/main.c ${root}/calibration/*.c)
list(REMOVE_ITEM sources ${mains})

add_library(workload_code STATIC ${sources})
add_library(workload_mains OBJECT ${mains})
foreach(target workload_code workload_mains)
  target_include_directories(${target} PRIVATE ${root} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE _POSIX_C_SOURCE=200809L)
  # The files reuse static names, so they cannot be compiled as one unit.
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF UNITY_BUILD OFF)
endforeach()
file(GLOB linux_sources CONFIGURE_DEPENDS ${root}/syscalls/*.c)
set_source_files_properties(${linux_sources} PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)

add_library(database_clients OBJECT ${root}/leveldb-client/main.cpp ${root}/rocksdb-client/main.cpp)
target_include_directories(database_clients SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(database_clients PROPERTIES UNITY_BUILD OFF)

# The headers are linted as C above. SYSTEM keeps the rules for C++ off them in the tests.
target_include_directories(workload_code SYSTEM INTERFACE ${root})
