#pragma once

#include "binary/binary.hpp"

// Recognises by their names the functions that toolchains link into programs.
namespace flagcost::binary {

bool names_startup_function(std::string_view name);

// Helpers from libgcc and libc_nonshared.a, which are linked even into dynamic programs.
bool names_runtime_helper(const Symbol& symbol);

// Functions that only a sanitizer's or SafeStack's runtime defines.
bool names_sanitizer_runtime(std::string_view name);

// Names that the C and C++ standards keep for the implementation. Programs define some too.
bool names_library_function(std::string_view name);

// Functions that the runtime calls, and that a program may supply: operator new, __wrap_malloc.
bool names_replacement(std::string_view name);

// Functions of libc that have no alias with a reserved name.
bool names_plain_libc_function(std::string_view name);

// Whether all the names of one function show that libc, libm or libgcc defines it.
bool names_c_runtime(std::span<const Symbol> aliases);

// Whether this is a strong definition in the C++ library's namespaces, other than a template's
// specialisation.
bool names_cxx_runtime(const Symbol& symbol);

} // namespace flagcost::binary
