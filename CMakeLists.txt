cmake_minimum_required(VERSION 3.25)
project(flagcost VERSION 1.0.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(FLAGCOST_TESTS "Build the tests" ON)
option(FLAGCOST_WERROR "Treat warnings as errors" ON)

add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${FLAGCOST_WERROR}>:-Werror>)
# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wno-missing-field-initializers)
# Newer gccs take a view that a function returns by value, such as llvm::ArrayRef, for a reference.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
if(LLVM_DIR)
  find_package(LLVM CONFIG REQUIRED)
endif()
# LLVM's package takes only its exact minor version, so "19 or newer" has to be spelt out.
foreach(major RANGE 19 30)
  if(NOT LLVM_FOUND)
    find_package(LLVM ${major}.1 CONFIG QUIET)
  endif()
endforeach()
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "LLVM 19 or newer is needed. On Debian, scripts/run installs it.")
endif()
find_package(LibArchive REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(pugixml CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
# Debian 12 ships no CMake files for these.
find_package(PkgConfig REQUIRED)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma>=5.4)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# The program finds its helpers and data relative to itself (driver/base/support/installation.hpp), so
# the build tree has the same shape as an installation.
set(FLAGCOST_HELPER_DIR libexec/flagcost)
set(FLAGCOST_DATA_DIR share/flagcost)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${FLAGCOST_DATA_DIR})
foreach(data include recipes workloads)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${data} ${PROJECT_BINARY_DIR}/${FLAGCOST_DATA_DIR}/${data}
       SYMBOLIC)
  install(DIRECTORY ${data} DESTINATION ${FLAGCOST_DATA_DIR})
endforeach()

# Builds under flagcost find the header in the data folder, which holds no other. This copy is for
# builds without flagcost.
install(FILES include/flagcost.h DESTINATION include)

add_subdirectory(driver)
add_subdirectory(packaging)

if(FLAGCOST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
