#pragma once

#include "audit/audit.hpp"
#include "audit/x86/decoder.hpp"

namespace flagcost::audit {

struct Function {
  Address address = 0;
  std::uint64_t size = 0;
  std::string_view name; // empty in a stripped file
  Origin origin = Origin::program;
  bool recorded = false; // an unwind record describes it
  bool inferred = false; // no unwind record or symbol gives its size
  bool fragment = false; // a cold part, which runs in the frame of another function
  bool is_main = false;

  Address end() const { return address + size; }
};

// By address and disjoint. The executable bytes between them are padding.
using Functions = std::vector<Function>;

// Unwind records come first, so that a stripped file has the same functions. Symbols divide the
// rest, and the flow of its instructions divides what is left. A PLT section is one function.
Functions find_functions(const Binary& binary, Decoder& decoder);

// The function that holds this address, if any.
const Function* function_at(const Functions& functions, Address address);

// All the symbols at its start.
std::span<const Symbol> aliases_of(const Binary& binary, const Function& function);

// Replaces the content of `code`.
void decode_function(const Binary& binary, Decoder& decoder, const Function& function,
                     std::vector<Instruction>& code);

bool is_plt(const CodeSection& section);

} // namespace flagcost::audit
