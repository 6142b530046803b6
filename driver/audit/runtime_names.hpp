#pragma once

#include "audit/elf/binary.hpp"

// The names of code that toolchains link into programs.
namespace flagcost::audit {

bool names_startup_function(std::string_view name);

// Helpers from libgcc and libc_nonshared.a, which are linked even into dynamic programs.
bool names_runtime_helper(const Symbol& symbol);

// Functions that only a sanitizer's or SafeStack's runtime defines.
bool names_sanitizer_runtime(std::string_view name);

// Names that the C and C++ standards keep for the implementation's libraries.
bool names_library_function(std::string_view name);

} // namespace flagcost::audit
