#pragma once

#include "base/support/text.hpp"

#include <elf.h>

// As much of ELF and of archives as linking a program again needs. The shim cannot use the audit's
// reader, which would load LLVM for every call of a compiler.
namespace flagcost::shim {

// Its views lie within the file.
struct ElfSection {
  std::string_view name;
  Elf64_Shdr header{};
  const char* header_at = nullptr;
  std::string_view content;
};

// Returns nothing unless the file is a sound ELF file for x86-64.
std::vector<ElfSection> sections_of(std::string_view file);

// Returns the members of an archive, without its index. Any other file is its own only object.
std::vector<std::string_view> objects_in(std::string_view file);

// Whether the object holds a compiler's intermediate code, for link-time optimisation.
bool is_intermediate(std::string_view object);

// Hashes the code and data of a program or shared library. Stripping it, or giving it another
// search path, does not change that. Returns no text for any other file.
std::string fingerprint_of(std::string_view program);

// What a program asks of the dynamic loader.
struct LoaderRequests {
  std::string interpreter;
  std::vector<std::pair<std::int64_t, std::string>> names; // each with its tag, such as DT_NEEDED

  bool operator==(const LoaderRequests&) const = default;
};

LoaderRequests loader_requests_of(std::string_view program);

} // namespace flagcost::shim
