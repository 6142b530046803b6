#pragma once

#include "audit/binary/architecture.hpp"

namespace flagcost::binary {

// Marks the start-up code, the statically linked runtime and main in a linked file. Code that is in
// doubt stays the program's, where it can lower a verdict but not raise one.
void assign_owners(Binary& binary, CodeReader& reader);

// The functions that have unwind records, in the order of the linker's input.
std::vector<Function*> link_order_of(Binary& binary);

// Marks the start-up code, main and the C library in a program with a static musl.
void mark_static_musl(Binary& binary, CodeReader& reader);

// The kernel's rules exempt the code that runs only at boot, and the pieces that it patches in
// then. This marks them as start-up code.
void mark_boot_code(Binary& binary, CodeReader& reader);

// Marks a static libc. `tail` holds the functions from libc's first one to the end of the link, in
// link order. Code without unwind records that lies amid the runtime is searched too. Both can also
// hold the program's code: the output of link-time optimisation, libraries named after -lc, and
// sorted sections.
void mark_static_libc(Binary& binary, CodeReader& reader, std::span<Function* const> tail,
                      const StartupCode& startup);

// Tells Rust's functions from those of C, and marks the standard library's compiled code as the
// runtime.
void mark_rust_code(Binary& binary, CodeReader& reader);

// Recognises by their names the functions that toolchains link into programs.

bool names_startup_function(std::string_view name);

// Helpers from libgcc and libc_nonshared.a, which are linked even into dynamic programs.
bool names_runtime_helper(const Symbol& symbol);

// The part of Go's runtime that is written in C.
bool names_cgo_runtime(std::string_view name);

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
