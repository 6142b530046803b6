# A bare search may find another version's Clang.
find_package(Clang CONFIG REQUIRED PATHS ${LLVM_INSTALL_PREFIX}/lib/cmake/clang NO_DEFAULT_PATH)

flagcost_helper(flagcost-constructs main.cpp finder.cpp items.cpp pointers.cpp)
target_include_directories(flagcost-constructs SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_definitions(flagcost-constructs PRIVATE
  FLAGCOST_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
# gcc warns of null pointers in Clang's headers when it inlines them. Parsing happens in the
# library, so optimising this code would only slow the build.
target_compile_options(flagcost-constructs PRIVATE -Wno-nonnull -O0)
target_link_libraries(flagcost-constructs PRIVATE flagcost_support nlohmann_json::nlohmann_json clang-cpp LLVM)
set_target_properties(flagcost-constructs PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
