#pragma once

#include "audit/elf/binary.hpp"

#include <span>

// The names of code that toolchains link into programs.
namespace flagcost::audit {

bool names_startup_function(std::string_view name);

// Helpers from libgcc and libc_nonshared.a, which are linked even into dynamic programs.
bool names_runtime_helper(const Symbol& symbol);

// Functions that only a sanitizer's or SafeStack's runtime defines.
bool names_sanitizer_runtime(std::string_view name);

// Names that the C and C++ standards keep for the implementation. Programs define some too.
bool names_library_function(std::string_view name);

// Functions that the runtime calls, and that a program may supply: operator new, __wrap_malloc.
bool names_replacement(std::string_view name);

bool names_plain_libc_function(std::string_view name);

// Whether all the names of one function show that libc, libm or libgcc defines it.
bool names_c_runtime(std::span<const Symbol> aliases);

// A strong definition in the C++ library's namespaces, other than a template's specialisation.
bool names_cxx_runtime(const Symbol& symbol);

} // namespace flagcost::audit
